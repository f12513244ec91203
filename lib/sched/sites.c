#include "lib/sched/sites.h"

#include "lib/sched/failure.h"

uint8_t *rdt_site_states;

/* Those that race, and then the suspects. */
static struct {
	uint32_t racing;
	uint32_t count;
	uint32_t sites[RDT_MAX_SITES];
} *known;

void rdt_sites_open(void)
{
	rdt_site_states = rdt_reserve(0, (uintptr_t)__stop_rdt_text + 1, RDT_SHARED);
	known = rdt_reserve(0, sizeof(*known), RDT_SHARED);
}

void rdt_sites_load(const struct rdt_plan *plan)
{
	while (known->count)
		rdt_site_states[known->sites[--known->count]] = RDT_SITE_QUIET;
	known->racing = 0;
	for (uint32_t i = 0; i < plan->site_count; i++)
		rdt_sites_suspect(plan->sites[i]);
	rdt_sites_convict();
}

void rdt_sites_store(struct rdt_plan *plan)
{
	plan->site_count = known->racing;
	for (uint32_t i = 0; i < known->racing; i++)
		plan->sites[i] = known->sites[i];
}

void rdt_sites_suspect(uint32_t site)
{
	if (!rdt_is_program_code(site) || rdt_site_states[site] != RDT_SITE_QUIET)
		return;
	if (known->count == RDT_MAX_SITES)
		rdt_refuse(RDT_RESULT_TOO_LARGE, "has racing accesses in more than %d places",
			   RDT_MAX_SITES);
	known->sites[known->count++] = site;
	rdt_site_states[site] = RDT_SITE_SUSPECTED;
}

bool rdt_sites_convict(void)
{
	bool any = known->racing < known->count;

	while (known->racing < known->count)
		rdt_site_states[known->sites[known->racing++]] = RDT_SITE_RACES;
	return any;
}

uint32_t rdt_sites_count(void)
{
	return known->racing;
}
