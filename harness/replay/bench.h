/* The bench: a session that is set up for one finding's tries, and records them without a word. */
#ifndef RDT_REPLAY_BENCH_H
#define RDT_REPLAY_BENCH_H

#include "harness/findings/known.h"
#include "harness/replay/lead.h"
#include "harness/replay/tries.h"

#define RDT_DEFAULT_TRIES 20

/* The caller sets the first three fields, and zeroes the rest. */
struct rdt_bench {
	struct rdt_lead *lead;
	const struct rdt_known_list *known;
	/* The command's arguments, for the record. */
	char *const *argv;

	struct rdt_session session;
	/* The lead's job, as it runs here. */
	struct rdt_job job;
	json_t *catalog;
	char *device;
	/* The folder of records that nobody asked for. */
	char *scratch;
};

/* Ends the record so far, and starts one in @out, or in a temporary folder if that is NULL. */
enum rdt_exit_code rdt_bench_record(struct rdt_bench *bench, const char *out);

/**
 * rdt_bench_enter() - make the stack ready, and say what will run
 * @kernel: instead of the lead's, or NULL
 * @rdma_core: likewise
 * @why: on failure, a new string
 *
 * Return: RDT_EXIT_CLEAN; RDT_EXIT_USAGE if @kernel or @rdma_core names nothing; else another code.
 */
enum rdt_exit_code rdt_bench_enter(struct rdt_bench *bench, const char *kernel,
				   const char *rdma_core, char **why);

/* A series with no tries yet. @job is the bench's, or a smaller one. */
struct rdt_tries rdt_bench_tries(struct rdt_bench *bench, const struct rdt_job *job);

/* Makes @count tries and prints the hit rate. The caller frees the result. */
struct rdt_tries rdt_bench_measure(struct rdt_bench *bench, const struct rdt_job *job,
				   uint64_t count);

/* Makes the rate of @tries the lead's, in its folder too, unless it has no hit or the lead's rests
 * on more. */
void rdt_bench_learn(struct rdt_bench *bench, const struct rdt_tries *tries);

void rdt_bench_end(struct rdt_bench *bench);

#endif
