/* A series of tries at one finding. Each is a fresh worker, which stops when the finding appears.
 */
#ifndef RDT_REPLAY_TRIES_H
#define RDT_REPLAY_TRIES_H

#include "harness/replay/odds.h"
#include "harness/run/session.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct rdt_tries {
	struct rdt_session *session;
	const struct rdt_job *job;
	/* The workload's entry in the catalog. */
	const json_t *workload;

	struct rdt_rate rate;
	/* The tries that ran to their end, proved something and had no new finding; and their
	 * rounds. */
	uint64_t clean;
	uint64_t clean_rounds;
	/* The first new finding or failure that was not the one sought, in words; or NULL. */
	char *trouble;
	/* Why the latest try that was neither a hit, clean nor in trouble proved nothing; or NULL.
	 */
	const char *why_unproven;
	/* No more tries can be made; the trouble says why. */
	bool stuck;
	/* That is because the stack is not to be had. */
	bool unavailable;
};

void rdt_tries_add(struct rdt_tries *tries);
/* Goes on until there are @count tries or @enough_hits, or it is stuck. */
void rdt_tries_run(struct rdt_tries *tries, uint64_t count, uint64_t enough_hits);
void rdt_tries_free(struct rdt_tries *tries);

#endif
