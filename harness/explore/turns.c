#include "harness/explore/turns.h"

#include <string.h>

/* Turns start short, so that every workload is tried soon, and grow, so that they cost little. */
#define SHORTEST_TURN 32
#define MOST_DOUBLINGS 6

void rdt_turns_open(struct rdt_quest *quest)
{
	uint64_t schedules = quest->schedules;

	for (size_t i = quest->target_count; i-- > 0;) {
		struct rdt_target *target = &quest->targets[i];

		target->quota = quest->schedules ? schedules / (i + 1) : UINT64_MAX;
		target->finished = !target->quota;
		schedules -= quest->schedules ? target->quota : 0;
	}
}

static uint64_t turn_length(const struct rdt_quest *quest, const struct rdt_target *target)
{
	uint64_t doublings = target->turns / 2, left = target->quota - target->schedules_dealt;
	uint64_t length = SHORTEST_TURN
			  << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);

	return quest->exhaustive || left < length ? left : length;
}

/* Lower is due sooner. */
static uint64_t due(const struct rdt_quest *quest, const struct rdt_target *target)
{
	return quest->exhaustive ? target->bounds_covered : target->schedules_dealt;
}

struct rdt_target *rdt_turns_next(struct rdt_quest *quest, bool first_only)
{
	struct rdt_target *next = NULL;

	for (size_t i = 0; i < quest->target_count; i++) {
		struct rdt_target *target = &quest->targets[i];

		if (target->finished || target->busy || (first_only && target->turns))
			continue;
		if (!next || due(quest, target) < due(quest, next))
			next = target;
	}
	return next;
}

/* Depends on the workload's name, so that naming it alone gives the schedules that it had. */
static uint64_t turn_seed(const struct rdt_quest *quest, const struct rdt_target *target)
{
	uint64_t seed = rdt_mix(rdt_mix(0, quest->seed), target->turns);

	for (const char *letter = target->entry ? target->workload : ""; *letter; letter++)
		seed = rdt_mix(seed, (unsigned char)*letter);
	return seed;
}

void rdt_turn_begin(const struct rdt_quest *quest, struct rdt_target *target,
		    struct rdt_server *server)
{
	struct rdt_request *request = rdt_server_prepare(
		server, quest->exhaustive ? RDT_MODE_EXHAUSTIVE : RDT_MODE_RANDOM,
		&target->invocation);
	struct rdt_plan *plan = &server->channel->plan;

	request->schedules = turn_length(quest, target);
	request->strategy = quest->strategy;
	request->seed = turn_seed(quest, target);
	request->preemption_bound = target->bounds_covered;
	request->unreduced = quest->unreduced;
	server->channel->totals = (struct rdt_totals){ 0 };
	target->turns++;
	if (!quest->exhaustive) {
		target->schedules_dealt += request->schedules;
		target->finished = target->schedules_dealt == target->quota;
		return;
	}
	/* A bound starts with the racing accesses that the last one found. */
	target->busy = true;
	plan->site_count = target->coverage.sites;
	for (uint32_t i = 0; i < plan->site_count; i++)
		plan->sites[i] = target->sites[i];
}

void rdt_totals_add(struct rdt_totals *sum, const struct rdt_totals *more)
{
	sum->schedules += more->schedules;
	sum->steps += more->steps;
	sum->preempted += more->preempted;
	sum->threaded |= more->threaded;
	sum->digest += more->digest;
	sum->tallied |= more->tallied;
	rdt_tally_add(&sum->tally, &more->tally);
}

void rdt_turn_end(const struct rdt_quest *quest, struct rdt_target *target,
		  const struct rdt_server *server)
{
	const struct rdt_channel *channel = server->channel;

	rdt_totals_add(&target->totals, &channel->totals);
	if (!quest->exhaustive)
		return;
	target->busy = false;
	target->schedules_dealt += channel->totals.schedules;
	target->finished = true;
	if (!channel->coverage.complete || channel->coverage.sites > RDT_MAX_SITES)
		return;
	target->coverage = channel->coverage;
	target->sites = rdt_grow(target->sites, target->coverage.sites + 1, sizeof(*target->sites));
	memcpy(target->sites, channel->recorded.sites,
	       target->coverage.sites * sizeof(*target->sites));
	target->finished =
		!target->coverage.bounded || target->bounds_covered == quest->preemptions;
	target->bounds_covered++;
}
