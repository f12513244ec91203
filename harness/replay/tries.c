#include "harness/replay/tries.h"

#include <inttypes.h>
#include <stdlib.h>

#include "harness/report/progress.h"
#include "harness/run/attempt.h"
#include "harness/run/delays.h"
#include "harness/run/step.h"
#include "harness/util/interrupt.h"

/* Takes @text. The reason for being stuck matters more than any earlier trouble. */
static void note_trouble(struct rdt_tries *tries, char *text)
{
	if (tries->trouble && !tries->stuck) {
		free(text);
		return;
	}
	free(tries->trouble);
	tries->trouble = text;
}

static bool get_ready(struct rdt_tries *tries)
{
	struct rdt_session *session = tries->session;
	char *why = NULL;

	if (rdt_interrupted())
		why = rdt_format("interrupted");
	else if (rdt_recorder_broken(session->recorder))
		why = rdt_format("cannot write to %s", rdt_recorder_folder(session->recorder));
	else if (!session->site)
		rdt_session_enter(session, tries->job, &why);
	if (!why)
		rdt_delays_begin(session, tries->job, &why);
	tries->stuck = why != NULL;
	if (why)
		note_trouble(tries, why);
	return !tries->stuck;
}

/* Counts the try, and gives @outcome its ending. */
static void judge(struct rdt_tries *tries, const struct rdt_attempt *attempt,
		  struct rdt_outcome *outcome)
{
	const char *unproven = attempt->end == RDT_ATTEMPT_COMPLETED ?
				       rdt_step_why_unproven(tries->session, tries->job,
							     tries->workload, outcome) :
				       "a known finding ended the worker early";

	tries->rate.tries++;
	tries->rate.rounds += outcome->overlaps;
	tries->rate.hits += attempt->sought_finding;
	tries->stuck = tries->unavailable = attempt->end == RDT_ATTEMPT_UNAVAILABLE;
	if (attempt->reason) {
		outcome->reason = attempt->reason;
		note_trouble(tries, rdt_format("%s", attempt->reason));
	} else if (attempt->other_finding) {
		note_trouble(tries, rdt_format("another finding appeared: %s",
					       rdt_recorder_signature(tries->session->recorder,
								      attempt->other_finding)));
	} else if (!attempt->sought_finding && unproven) {
		outcome->reason = tries->why_unproven = unproven;
	} else if (!attempt->sought_finding) {
		tries->clean++;
		tries->clean_rounds += outcome->overlaps;
	}
	outcome->ending = outcome->reason ? RDT_ENDING_ERROR : RDT_ENDING_COMPLETE;
}

void rdt_tries_add(struct rdt_tries *tries)
{
	struct rdt_session *session = tries->session;
	struct rdt_outcome outcome = { 0 };
	struct rdt_attempt attempt;
	size_t run;

	if (!get_ready(tries))
		return;
	rdt_progress_show("Try %" PRIu64 ", after %" PRIu64 " hits", tries->rate.tries + 1,
			  tries->rate.hits);
	run = rdt_job_announce(session->recorder, tries->job);
	attempt = rdt_attempt_run(session, tries->job, run, &outcome);
	/* A kernel gives some reports only once, and a hit may have damaged it. */
	if (attempt.site_spoiled || attempt.sought_finding)
		rdt_session_leave(session);
	judge(tries, &attempt, &outcome);
	rdt_delays_conclude(session, tries->job, &outcome);
	rdt_recorder_outcome(session->recorder, run, &outcome);
	rdt_outcome_free(&outcome);
	free(attempt.reason);
}

void rdt_tries_run(struct rdt_tries *tries, uint64_t count, uint64_t enough_hits)
{
	while (!tries->stuck && tries->rate.tries < count && tries->rate.hits < enough_hits)
		rdt_tries_add(tries);
	rdt_progress_clear();
}

void rdt_tries_free(struct rdt_tries *tries)
{
	free(tries->trouble);
}
