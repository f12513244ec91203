#include "harness/replay/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/progress.h"
#include "harness/run/catalog.h"
#include "harness/run/devices.h"
#include "harness/util/files.h"
#include "harness/util/interrupt.h"
#include "harness/util/json.h"
#include "harness/util/parse.h"
#include "harness/util/quote.h"

static void end_record(struct rdt_bench *bench)
{
	if (bench->session.recorder && rdt_interrupted())
		rdt_recorder_error(bench->session.recorder, "interrupted");
	if (bench->session.recorder)
		rdt_recorder_close(bench->session.recorder);
	if (bench->scratch)
		rdt_tree_remove(bench->scratch);
	free(bench->scratch);
	bench->session.recorder = NULL;
	bench->scratch = NULL;
}

enum rdt_exit_code rdt_bench_record(struct rdt_bench *bench, const char *out)
{
	enum rdt_exit_code code;
	int err;

	end_record(bench);
	err = out ? 0 : rdt_folder_make_temporary("replay", &bench->scratch);
	if (err) {
		rdt_complain("cannot make a temporary folder: %s; set TMPDIR", strerror(-err));
		return RDT_EXIT_ERROR;
	}
	code = rdt_recorder_open(out ? out : bench->scratch, bench->argv, bench->known,
				 &bench->session.recorder);
	if (code == RDT_EXIT_CLEAN)
		rdt_recorder_hush(bench->session.recorder);
	return code;
}

/* Another host may have another name for its device. Returns NULL, or why there is none. */
static char *choose_device(struct rdt_bench *bench)
{
	struct rdt_job *job = &bench->job;
	RDT_AUTOFREE char *driver = job->kernel ? NULL : rdt_device_driver(job->device);

	free(bench->device);
	if (job->kernel)
		bench->device = rdt_stack_guest_device(job->stack);
	else if (driver && strcmp(driver, job->stack) == 0)
		bench->device = rdt_format("%s", job->device);
	else
		bench->device = rdt_device_of_driver(job->stack);
	job->device = bench->device;
	if (job->device)
		return NULL;
	return rdt_format("this host has no %s device; for rxe or siw, --kernel boots a guest",
			  job->stack);
}

static const json_t *workload_of(const struct rdt_bench *bench)
{
	return rdt_catalog_find(bench->catalog, "workloads", bench->job.workload);
}

static enum rdt_exit_code check_fit(struct rdt_bench *bench, char **why)
{
	enum rdt_exit_code code;

	json_decref(bench->catalog);
	bench->catalog = NULL;
	code = rdt_session_describe(&bench->session, &bench->job, &bench->catalog, why);
	if (code != RDT_EXIT_CLEAN || rdt_json_get_bool(workload_of(bench), "fits"))
		return code;
	*why = rdt_format("%s cannot run here: %s", bench->job.workload,
			  rdt_json_get_text(workload_of(bench), "reason"));
	return RDT_EXIT_UNAVAILABLE;
}

static void add_version(char **text, const char *name, const char *now, const char *then)
{
	rdt_append(text, ", %s %s", name, now);
	if (then[0] && strcmp(now, then) != 0)
		rdt_append(text, " (found on %s)", then);
}

static void say_what_runs(const struct rdt_bench *bench)
{
	const struct rdt_session *session = &bench->session;
	const struct rdt_job *job = &bench->job;
	RDT_AUTOFREE char *duration = rdt_duration_text(job->duration_ms);
	RDT_AUTOFREE char *text = rdt_format("%s on %s", job->workload, job->stack);

	if (job->kernel)
		add_version(&text, "Linux", session->kernel.release, bench->lead->kernel_release);
	if (session->rdma_core_version)
		add_version(&text, "rdma-core", session->rdma_core_version,
			    bench->lead->rdma_core_version);
	if (strcmp(job->sanitizer, "none") != 0)
		rdt_append(&text, ", %s sanitizer", job->sanitizer);
	rdt_progress_say("Replaying %s, in tries of up to %s", text, duration);
}

enum rdt_exit_code rdt_bench_enter(struct rdt_bench *bench, const char *kernel,
				   const char *rdma_core, char **why)
{
	struct rdt_session *session = &bench->session;
	struct rdt_job *job = &bench->job;
	enum rdt_exit_code code;

	*job = bench->lead->job;
	job->kernel = kernel ? kernel : job->kernel;
	job->rdma_core = rdma_core ? rdma_core : job->rdma_core;
	*why = job->device ? choose_device(bench) : NULL;
	if (*why)
		return RDT_EXIT_UNAVAILABLE;
	session->kernel_wish = rdt_stack_kernel_wish(job->stack);
	code = rdt_session_enter(session, job, why);
	if (code == RDT_EXIT_USAGE && !kernel && !rdma_core) {
		rdt_append(
			why,
			"; the finding was made with that, and --kernel or --rdma-core names another");
		return RDT_EXIT_UNAVAILABLE;
	}
	if (code != RDT_EXIT_CLEAN)
		return code;
	if (job->kernel)
		job->kernel = session->kernel.name;
	say_what_runs(bench);
	return check_fit(bench, why);
}

struct rdt_tries rdt_bench_tries(struct rdt_bench *bench, const struct rdt_job *job)
{
	return (struct rdt_tries){ .session = &bench->session,
				   .job = job,
				   .workload = workload_of(bench) };
}

struct rdt_tries rdt_bench_measure(struct rdt_bench *bench, const struct rdt_job *job,
				   uint64_t count)
{
	struct rdt_tries tries = rdt_bench_tries(bench, job);
	RDT_AUTOFREE char *signature = rdt_printable(bench->lead->signature);

	rdt_tries_run(&tries, count, count);
	printf("%s\n  appeared in %" PRIu64 " of %" PRIu64 " tries, in %" PRIu64
	       " overlapping rounds.\n",
	       signature, tries.rate.hits, tries.rate.tries, tries.rate.rounds);
	if (tries.trouble)
		printf("  %s: %s\n", tries.stuck ? "Stopped" : "Also", tries.trouble);
	if (tries.why_unproven)
		printf("  Not every try counts: %s\n", tries.why_unproven);
	fflush(stdout);
	return tries;
}

void rdt_bench_learn(struct rdt_bench *bench, const struct rdt_tries *tries)
{
	struct rdt_lead *lead = bench->lead;
	int err;

	if (tries->stuck || !tries->rate.hits || tries->rate.tries < lead->rate.tries)
		return;
	lead->rate = tries->rate;
	err = rdt_rate_store(lead->folder, &lead->job, &lead->rate);
	if (err)
		rdt_complain(
			"cannot keep the hit rate in %s: %s; --bisect will need a copy that is writable",
			lead->folder, strerror(-err));
}

void rdt_bench_end(struct rdt_bench *bench)
{
	rdt_session_end(&bench->session);
	end_record(bench);
	json_decref(bench->catalog);
	free(bench->device);
}
