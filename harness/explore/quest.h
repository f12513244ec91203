/* What "explore" was asked to do, and how far it has come. */
#ifndef RDT_EXPLORE_QUEST_H
#define RDT_EXPLORE_QUEST_H

#include <jansson.h>

#include "harness/explore/server.h"
#include "harness/recorder/recorder.h"

/* One command line of the program. An exhaustive search has one for each design of a workload. */
struct rdt_target {
	char *workload;
	/* As in "connect=wait reap=defer"; NULL when the program draws its own. */
	char *design;
	/* The workload's entry in the catalog; NULL for a user's program. */
	const json_t *entry;
	struct rdt_invocation invocation;
	/* The recorder's number, which a workload's targets share. */
	size_t run;

	uint64_t quota;
	uint64_t turns;
	uint64_t schedules_dealt;
	bool busy;
	bool finished;
	struct rdt_totals totals;
	double seconds;
	/* Why it proves nothing; or NULL. */
	char *trouble;

	/* Exhaustive search: how many bounds, from 0 up, are complete; and the last of them. */
	uint32_t bounds_covered;
	struct rdt_coverage coverage;
	bool found;
	uint32_t *sites;
};

struct rdt_quest {
	/* As in struct rdt_case. */
	char *origin;
	struct rdt_program program;
	json_t *catalog;
	struct rdt_target *targets;
	size_t target_count;

	/* Limits; 0 is none. */
	uint64_t schedules;
	uint64_t duration_ms;
	uint64_t seed;
	uint64_t jobs;
	uint64_t max_steps;
	enum rdt_strategy_name strategy;
	bool stop_at_first;
	bool unshrunk;
	bool exhaustive;
	bool unreduced;
	uint64_t preemptions;
	/* Falling short of @preemptions is an error. */
	bool preemptions_required;

	/* The search ended early, for a finding or a refusal. */
	bool cut_short;
	/* The program is more than the scheduler takes, which is bad input. */
	bool too_large;
};

/* Each of these two returns NULL, or a new complaint. */
char *rdt_quest_aim_at_program(struct rdt_quest *quest, const char *path,
			       const struct rdt_strings *arguments);
/* Needs the catalog. With no @workloads, takes all that fit. @fault may be NULL. */
char *rdt_quest_aim_at_core(struct rdt_quest *quest, const struct rdt_strings *workloads,
			    const char *fault, const struct rdt_strings *designs);
void rdt_quest_free(struct rdt_quest *quest);

/* Tells the recorder of each run, before the search, and of how it went, after. */
void rdt_quest_plan(struct rdt_quest *quest, struct rdt_recorder *recorder);
void rdt_quest_search(struct rdt_quest *quest, struct rdt_recorder *recorder);
void rdt_quest_report(const struct rdt_quest *quest, struct rdt_recorder *recorder);

void rdt_totals_add(struct rdt_totals *sum, const struct rdt_totals *more);

#endif
