/*
 * The plain accesses that are scheduling points: those that have been seen to race. While no
 * access races, switching at synchronisation alone reaches every behaviour. The set is fixed for
 * the length of a schedule; what one learns applies from the next.
 */
#ifndef RDT_SCHED_SITES_H
#define RDT_SCHED_SITES_H

#include "lib/sched/image.h"

enum rdt_site_state {
	RDT_SITE_QUIET,
	RDT_SITE_SUSPECTED,
	RDT_SITE_RACES
};

/* An enum rdt_site_state for each address up to the end of the program's code. */
extern uint8_t *rdt_site_states;

static inline bool rdt_site_races(uint32_t site)
{
	return site <= (uintptr_t)__stop_rdt_text && rdt_site_states[site] == RDT_SITE_RACES;
}

void rdt_sites_open(void);
/* Forgets them all, and takes those of @plan. */
void rdt_sites_load(const struct rdt_plan *plan);
void rdt_sites_store(struct rdt_plan *plan);
void rdt_sites_suspect(uint32_t site);
/* Makes scheduling points of the suspects. False if there were none. */
bool rdt_sites_convict(void);
uint32_t rdt_sites_count(void);

#endif
