/* Tells the recorder of a quest's runs: one for each workload. */
#include <inttypes.h>
#include <string.h>

#include "harness/explore/quest.h"
#include "harness/run/evidence.h"
#include "harness/util/json.h"

/* Fewer schedules than this may miss every overlap by chance. */
#define SCHEDULES_TO_OVERLAP 32

/* The targets of one workload, which are neighbours. */
struct group {
	const struct rdt_target *first;
	size_t count;
	struct rdt_totals totals;
};

void rdt_quest_plan(struct rdt_quest *quest, struct rdt_recorder *recorder)
{
	for (size_t i = 0; i < quest->target_count; i++) {
		struct rdt_target *target = &quest->targets[i];
		const struct rdt_subject subject = {
			.workload = target->workload,
			.stack = target->entry ? "core" : "program",
			.sanitizer = quest->program.has_sanitizer ? "thread" : NULL,
			.seed = quest->seed,
		};

		target->run = i && target[-1].entry == target->entry ?
				      target[-1].run :
				      rdt_recorder_plan(recorder, &subject);
	}
}

static json_t *coverage_json(const struct rdt_target *target)
{
	const struct rdt_coverage *coverage = &target->coverage;

	return json_pack(
		"{s:o, s:o, s:b, s:o, s:o, s:o}", "design", rdt_json_text(target->design),
		"preemptions",
		target->bounds_covered ? json_integer(target->bounds_covered - 1) : json_null(),
		"every_schedule", coverage->complete && !coverage->bounded, "schedules",
		rdt_json_count(coverage->schedules), "states", rdt_json_count(coverage->states),
		"racing_sites", rdt_json_count(coverage->sites));
}

/* The most preemptions up to which every target is covered: -1 for none, INT64_MAX for any. */
static int64_t bound_covered(const struct group *group)
{
	int64_t bound = INT64_MAX;

	for (const struct rdt_target *target = group->first; target < group->first + group->count;
	     target++)
		if ((!target->coverage.complete || target->coverage.bounded) &&
		    (int64_t)target->bounds_covered - 1 < bound)
			bound = (int64_t)target->bounds_covered - 1;
	return bound;
}

static char *describe_coverage(const struct group *group, int64_t bound)
{
	const struct rdt_target *first = group->first;
	char *text;

	if (bound < 0)
		return rdt_format("the search stopped before any preemption bound was complete");
	if (bound == INT64_MAX)
		text = rdt_format(
			"complete: every schedule was covered, with any number of preemptions");
	else
		text = rdt_format("complete up to %" PRId64 " preemption%s, and no further", bound,
				  bound == 1 ? "" : "s");
	if (first->design && group->count == 1)
		rdt_append(&text, "; smallest form, with %s", first->design);
	else if (first->design)
		rdt_append(&text, "; smallest form, in each of %zu designs", group->count);
	if (first->coverage.focused)
		rdt_append(&text, "; set-up and tear-down took their default schedule");
	return text;
}

static char *judge_coverage(const struct rdt_quest *quest, const struct group *group,
			    struct rdt_outcome *outcome)
{
	int64_t bound = bound_covered(group);
	json_t *designs = json_array();

	for (size_t i = 0; i < group->count; i++)
		json_array_append_new(designs, coverage_json(&group->first[i]));
	json_object_set_new(outcome->extra, "coverage", designs);
	if (bound < (quest->preemptions_required ? (int64_t)quest->preemptions : 0))
		outcome->ending = quest->cut_short ? RDT_ENDING_SKIPPED : RDT_ENDING_ERROR;
	return describe_coverage(group, bound);
}

/* Returns why a run of the core proves nothing, or NULL. */
static const char *emptiness(const struct group *group)
{
	const struct rdt_sched_tally *tally = &group->totals.tally;
	const json_t *entry = group->first->entry;
	const struct rdt_outcome counts = { .operations = tally->operations,
					    .overlaps = tally->overlaps,
					    .exactly_once = tally->exactly_once };

	return entry ? rdt_evidence_lacking(entry, &counts) : NULL;
}

/* Sets the ending, and returns its reason or NULL. */
static char *judge(const struct rdt_quest *quest, const struct group *group,
		   struct rdt_outcome *outcome)
{
	bool found = false;

	for (size_t i = 0; i < group->count; i++) {
		found |= group->first[i].found;
		if (group->first[i].trouble) {
			outcome->ending = RDT_ENDING_ERROR;
			return rdt_format("%s", group->first[i].trouble);
		}
	}
	if (!group->totals.schedules) {
		outcome->ending = RDT_ENDING_SKIPPED;
		return rdt_format(quest->cut_short ? "the search ended first" :
						     "--schedules left it none");
	}
	if (!found && !group->first->entry && !group->totals.threaded) {
		outcome->ending = RDT_ENDING_ERROR;
		return rdt_format(
			"the program started no thread, so nothing was raced; does it need arguments, after \"--\"?");
	}
	/* Without a preemption, a race need not overlap. */
	if (quest->exhaustive && (found || bound_covered(group) < 1 || !emptiness(group)))
		return judge_coverage(quest, group, outcome);
	if (!found && !group->first->entry && !group->totals.preempted)
		return rdt_format("no two threads were ever ready together, so nothing was raced");
	if (found || !emptiness(group))
		return NULL;
	outcome->ending = quest->cut_short || group->totals.schedules < SCHEDULES_TO_OVERLAP ?
				  RDT_ENDING_SKIPPED :
				  RDT_ENDING_ERROR;
	return rdt_format("%s", emptiness(group));
}

static void report_group(const struct rdt_quest *quest, const struct group *group,
			 struct rdt_recorder *recorder)
{
	const struct rdt_totals *totals = &group->totals;
	const struct rdt_sched_tally *tally = &totals->tally;
	const json_t *sides = json_object_get(group->first->entry, "sides");
	RDT_AUTOFREE char *digest = rdt_format("%016" PRIx64, totals->digest);
	RDT_AUTOFREE char *reason = NULL;
	/* A program that keeps no tally is measured in steps, and in schedules that interleave. */
	struct rdt_outcome outcome = {
		.schedules = totals->schedules,
		.operations =
			totals->tallied || group->first->entry ? tally->operations : totals->steps,
		.rounds =
			totals->tallied || group->first->entry ? tally->rounds : totals->schedules,
		.overlaps = totals->tallied || group->first->entry ? tally->overlaps :
								     totals->preempted,
		.sides = { json_string_value(json_array_get(sides, 0)),
			   json_string_value(json_array_get(sides, 1)) },
		.wins = { tally->wins[0], tally->wins[1] },
		.exactly_once = tally->exactly_once,
		.at_most_once = tally->at_most_once,
		.extra = json_pack("{s:o, s:s}", "steps", rdt_json_count(totals->steps), "digest",
				   digest),
	};

	for (size_t i = 0; i < group->count; i++)
		outcome.seconds += group->first[i].seconds;
	reason = judge(quest, group, &outcome);
	if (quest->program.unscheduled)
		rdt_append(&reason,
			   "%s\"rdmatorture cc\" did not build %s, so races there go unseen",
			   reason ? "; " : "", quest->program.unscheduled);
	outcome.reason = reason;
	rdt_recorder_outcome(recorder, group->first->run, &outcome);
	json_decref(outcome.extra);
}

void rdt_quest_report(const struct rdt_quest *quest, struct rdt_recorder *recorder)
{
	const struct rdt_target *target = quest->targets, *end = target + quest->target_count;

	while (target < end) {
		struct group group = { .first = target };

		for (; target < end && target->run == group.first->run; target++, group.count++)
			rdt_totals_add(&group.totals, &target->totals);
		report_group(quest, &group, recorder);
	}
}
