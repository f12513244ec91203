/* A lead: what the folder of a "run" finding says about how to see it again. */
#ifndef RDT_REPLAY_LEAD_H
#define RDT_REPLAY_LEAD_H

#include "harness/replay/odds.h"
#include "harness/run/job.h"

#define RDT_MOST_TRIES 10000

struct rdt_lead {
	/* Borrowed. */
	const char *folder;
	/* Its duration is one try's. It borrows from the files below. */
	struct rdt_job job;
	const char *signature;
	/* The kernel's release and rdma-core's version when it was found; "" if there was none. */
	const char *kernel_release;
	const char *rdma_core_version;
	/* As last measured for this job. Without hits, nothing is known. */
	struct rdt_rate rate;

	json_t *finding_file;
	json_t *job_file;
};

/*
 * @try_ms is the length of a try, or 0 to have it chosen. Returns NULL, or a new string that says
 * what is wrong with the folder. Free @lead either way.
 */
char *rdt_lead_load(struct rdt_lead *lead, const char *folder, uint64_t try_ms);
void rdt_lead_free(struct rdt_lead *lead);

/* Keeps @rate, which was measured with @job, in a finding's @folder. Zero or a negative errno. */
int rdt_rate_store(const char *folder, const struct rdt_job *job, const struct rdt_rate *rate);

#endif
