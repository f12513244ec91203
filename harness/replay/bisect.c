#include "harness/replay/bisect.h"

#include <inttypes.h>
#include <stdio.h>

#include "harness/report/progress.h"
#include "harness/util/quote.h"

/*
 * Both must be met. Rounds in one worker are not independent, so rounds alone could be too few;
 * a slow kernel does few rounds in a try, so tries alone could be too.
 */
struct need {
	uint64_t tries;
	uint64_t rounds;
};

static enum rdt_bisect_verdict cannot_tell(const char *why)
{
	RDT_AUTOFREE char *shown = rdt_printable(why);

	printf("CANNOT TELL: %s\n", shown);
	return RDT_BISECT_CANNOT_TELL;
}

/* If that is the kernel under test, a hit is still a hit, and no hit teaches nothing. */
static void measure_where_found(struct rdt_replayer *replayer)
{
	RDT_AUTOFREE char *why = NULL;
	struct rdt_tries tries;

	rdt_progress_say("No hit rate is known yet; measuring it where the finding was made");
	if (rdt_replayer_enter(replayer, NULL, NULL, &why) != RDT_EXIT_CLEAN) {
		rdt_complain("%s", why);
		return;
	}
	tries = rdt_replayer_measure(replayer, &replayer->job, RDT_DEFAULT_TRIES);
	rdt_replayer_learn(replayer, &tries);
	rdt_tries_free(&tries);
}

static bool is_met(const struct rdt_tries *tries, struct need need)
{
	return tries->clean >= need.tries && tries->clean_rounds >= need.rounds;
}

/* After trouble it cannot be good, but may yet prove bad. */
static bool is_over(const struct rdt_tries *tries, struct need need)
{
	return tries->stuck || tries->rate.hits || is_met(tries, need) ||
	       (tries->trouble && tries->rate.tries >= need.tries);
}

static enum rdt_bisect_verdict explain_shortfall(const struct rdt_tries *tries, struct need need)
{
	RDT_AUTOFREE char *why = rdt_format(
		"%" PRIu64 " clean tries and %" PRIu64 " rounds fall short of the %" PRIu64
		" and %" PRIu64 " that the hit rate needs; %s",
		tries->clean, tries->clean_rounds, need.tries, need.rounds,
		tries->why_unproven ?
			tries->why_unproven :
			"raise --tries, or measure the rate again with a longer --duration");

	return cannot_tell(why);
}

static enum rdt_bisect_verdict conclude(const struct rdt_tries *tries, const struct rdt_lead *lead,
					struct need need)
{
	RDT_AUTOFREE char *signature = rdt_printable(lead->signature);

	if (tries->rate.hits) {
		printf("BAD: %s appeared in try %" PRIu64 "\n", signature, tries->rate.tries);
		return RDT_BISECT_BAD;
	}
	if (tries->trouble)
		return cannot_tell(tries->trouble);
	if (!lead->rate.hits)
		return cannot_tell(
			"it did not appear, but its hit rate is not known; first replay it, without --bisect, where it does appear");
	if (!is_met(tries, need))
		return explain_shortfall(tries, need);
	printf("GOOD, with %d%% confidence: %" PRIu64 " clean tries and %" PRIu64
	       " overlapping rounds.\n  A hit rate of %" PRIu64 " in %" PRIu64 " tries and %" PRIu64
	       " rounds needs %" PRIu64 " and %" PRIu64 ".\n",
	       RDT_CONFIDENCE_PERCENT, tries->clean, tries->clean_rounds, lead->rate.hits,
	       lead->rate.tries, lead->rate.rounds, need.tries, need.rounds);
	return RDT_BISECT_GOOD;
}

static enum rdt_bisect_verdict judge(struct rdt_replayer *replayer, uint64_t most_tries)
{
	const struct rdt_rate *rate = &replayer->lead->rate;
	struct rdt_tries tries = rdt_replayer_tries(replayer, &replayer->job);
	struct need need = { .tries = RDT_DEFAULT_TRIES };
	enum rdt_bisect_verdict verdict;

	if (rate->hits)
		need = (struct need){ rdt_clean_chances_needed(rate->hits, rate->tries),
				      rdt_clean_chances_needed(rate->hits, rate->rounds) };
	while (tries.rate.tries < most_tries && !is_over(&tries, need))
		rdt_tries_add(&tries);
	rdt_progress_clear();
	verdict = conclude(&tries, replayer->lead, need);
	rdt_tries_free(&tries);
	return verdict;
}

enum rdt_bisect_verdict rdt_bisect(struct rdt_replayer *replayer, const char *kernel,
				   const char *rdma_core, uint64_t most_tries)
{
	RDT_AUTOFREE char *why = NULL;
	/* First, so that a mistyped name costs no measurement. */
	enum rdt_exit_code code = rdt_replayer_enter(replayer, kernel, rdma_core, &why);

	if (code == RDT_EXIT_CLEAN && !replayer->lead->rate.hits && (kernel || rdma_core)) {
		measure_where_found(replayer);
		code = rdt_replayer_enter(replayer, kernel, rdma_core, &why);
	}
	if (code == RDT_EXIT_USAGE) {
		rdt_complain("%s", why);
		return RDT_BISECT_USAGE;
	}
	return code == RDT_EXIT_CLEAN ? judge(replayer, most_tries) : cannot_tell(why);
}
