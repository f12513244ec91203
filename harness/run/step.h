/* Runs one workload for its share of the time, with as many workers as that takes. */
#ifndef RDT_RUN_STEP_H
#define RDT_RUN_STEP_H

#include "harness/run/plan.h"
#include "harness/run/session.h"

/* Records the step's findings and its outcome under @run. True if it had a new finding. */
bool rdt_step_run(struct rdt_session *session, const struct rdt_step *step, size_t run);

/* Why a workload that ran to its end still proves nothing, or NULL. */
const char *rdt_step_why_unproven(const struct rdt_session *session, const struct rdt_job *job,
				  const json_t *workload, const struct rdt_outcome *outcome);

#endif
