/* Keeps a server busy for each job, and deals with what they find. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "harness/explore/capture.h"
#include "harness/explore/turns.h"
#include "harness/report/progress.h"
#include "harness/util/interrupt.h"

#define POLL_MS 100

enum job_state {
	JOB_IDLE,
	JOB_RUNNING,
	/* It has a new finding, and waits until every earlier turn has had the chance to. */
	JOB_PARKED,
};

struct job {
	struct rdt_server server;
	enum job_state state;
	struct rdt_target *target;
	uint64_t turn;
	/* Of its target, dealt before this turn. */
	uint64_t earlier_schedules;
	double resumed_at;
	struct rdt_diagnosis diagnosis;
};

struct search {
	struct rdt_quest *quest;
	struct rdt_recorder *recorder;
	struct job *jobs;
	struct pollfd *bells;
	uint64_t turns;
	double began_at;
	bool out_of_time;
	/* A failure did not recur in a new process, so processes are no longer reused. */
	bool isolated;
	/* Each is "invariant:signature". */
	struct rdt_strings captured;
};

static double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void resume(struct search *search, struct job *job, enum rdt_action action)
{
	job->server.channel->request.isolated = search->isolated;
	job->state = JOB_RUNNING;
	job->resumed_at = now_seconds();
	rdt_server_send(&job->server, action);
}

static void end_turn(struct search *search, struct job *job)
{
	rdt_turn_end(search->quest, job->target, &job->server);
	job->state = JOB_IDLE;
}

/* Takes @trouble. */
static void note_trouble(struct rdt_target *target, char *trouble)
{
	if (target->trouble)
		free(trouble);
	else
		target->trouble = trouble;
}

static void deal_turns(struct search *search)
{
	struct rdt_quest *quest = search->quest;

	for (struct job *job = search->jobs; job < search->jobs + quest->jobs; job++) {
		char *complaint = NULL;

		if (job->state != JOB_IDLE || quest->cut_short)
			continue;
		/* However short the time, each workload gets a turn. */
		job->target = rdt_turns_next(quest, search->out_of_time);
		if (!job->target)
			return;
		if (!job->server.program)
			complaint = rdt_server_start(&job->server, &quest->program);
		if (complaint) {
			note_trouble(job->target, complaint);
			quest->cut_short = true;
			return;
		}
		job->turn = search->turns++;
		job->earlier_schedules = job->target->schedules_dealt;
		rdt_turn_begin(quest, job->target, &job->server);
		resume(search, job, RDT_ACTION_BEGIN);
	}
}

static void go_on_after_finding(struct search *search, struct job *job)
{
	rdt_diagnosis_free(&job->diagnosis);
	if (search->quest->cut_short || (search->quest->exhaustive && job->target->found))
		end_turn(search, job);
	else
		resume(search, job, RDT_ACTION_RESUME);
}

static char *key_of(const struct rdt_diagnosis *diagnosis)
{
	return rdt_format("%s:%s", rdt_invariant_name(diagnosis->invariant), diagnosis->signature);
}

/* False if the finding is new. */
static bool count_if_captured(struct search *search, struct job *job)
{
	RDT_AUTOFREE char *key = key_of(&job->diagnosis);

	if (!rdt_strings_contain(&search->captured, key))
		return false;
	rdt_recorder_finding(search->recorder, job->target->run,
			     &(struct rdt_finding){ .invariant = job->diagnosis.invariant,
						    .signature = job->diagnosis.signature,
						    .account = job->diagnosis.account,
						    .hits = 1 });
	job->target->found = true;
	go_on_after_finding(search, job);
	return true;
}

static void doubt(struct search *search, struct job *job, const char *key)
{
	if (!job->diagnosis.report && !job->server.channel->request.isolated) {
		if (!search->isolated)
			rdt_progress_say(
				"A failure did not recur in a new process, so the program keeps state in a library.\nFrom here on, each schedule gets a process of its own.");
		search->isolated = true;
		return;
	}
	note_trouble(
		job->target,
		rdt_format(
			"a schedule failed (%s), but not when it was run again; does the program depend on its process id, a file or the like?",
			key));
}

static void capture(struct search *search, struct job *job)
{
	RDT_AUTOFREE char *key = key_of(&job->diagnosis);
	const struct rdt_catch caught = {
		.server = &job->server,
		.invocation = &job->target->invocation,
		.diagnosis = &job->diagnosis,
		.origin = search->quest->origin,
		.unshrunk = search->quest->unshrunk,
		.run = job->target->run,
		.seconds = job->target->seconds,
		.schedules = job->earlier_schedules + job->server.channel->totals.schedules,
	};

	if (rdt_capture(&caught, search->recorder)) {
		rdt_strings_add(&search->captured, "%s", key);
		job->target->found = true;
		search->quest->cut_short |= search->quest->stop_at_first;
	} else {
		doubt(search, job, key);
	}
	go_on_after_finding(search, job);
}

static struct job *oldest_job(const struct search *search)
{
	struct job *oldest = NULL;

	for (struct job *job = search->jobs; job < search->jobs + search->quest->jobs; job++)
		if (job->state != JOB_IDLE && (!oldest || job->turn < oldest->turn))
			oldest = job;
	return oldest;
}

static void attend_parked(struct search *search)
{
	struct job *job;

	while ((job = oldest_job(search)) && job->state == JOB_PARKED) {
		if (search->quest->cut_short && search->captured.count)
			go_on_after_finding(search, job);
		else if (!count_if_captured(search, job))
			capture(search, job);
	}
}

static void take_answer(struct search *search, struct job *job)
{
	char *complaint = rdt_server_await(&job->server);
	enum rdt_result result = job->server.channel->ending.result;

	job->target->seconds += now_seconds() - job->resumed_at;
	if (!complaint && rdt_is_finding(result)) {
		job->diagnosis = rdt_diagnose(&job->server);
		if (search->quest->stop_at_first || !count_if_captured(search, job))
			job->state = JOB_PARKED;
		return;
	}
	if (complaint || result != RDT_RESULT_PASSED) {
		note_trouble(job->target,
			     complaint ? complaint : rdt_describe_refusal(&job->server));
		search->quest->too_large |= result == RDT_RESULT_TOO_LARGE;
		search->quest->cut_short = true;
	}
	end_turn(search, job);
}

static void check_limits(struct search *search)
{
	struct rdt_quest *quest = search->quest;

	search->out_of_time = quest->duration_ms && (now_seconds() - search->began_at) * 1000 >=
							    (double)quest->duration_ms;
	quest->cut_short |= rdt_interrupted() || rdt_recorder_broken(search->recorder);
	for (struct job *job = search->jobs; job < search->jobs + quest->jobs; job++) {
		bool may_finish = !job->earlier_schedules && !quest->exhaustive;

		if (job->state != JOB_IDLE &&
		    (quest->cut_short || (search->out_of_time && !may_finish)))
			job->server.channel->stop = true;
	}
}

static void show_progress(const struct search *search)
{
	const struct rdt_quest *quest = search->quest;
	double seconds = now_seconds() - search->began_at;
	RDT_AUTOFREE char *bound = rdt_alloc(1);
	const struct job *oldest = oldest_job(search);
	uint64_t schedules = 0;
	size_t done = 0;

	if (!oldest)
		return;
	for (size_t i = 0; i < quest->target_count; i++) {
		const struct rdt_target *target = &quest->targets[i];

		schedules += target->totals.schedules;
		done += target->finished || target->bounds_covered > oldest->target->bounds_covered;
	}
	for (const struct job *job = search->jobs; job < search->jobs + quest->jobs; job++)
		if (job->state != JOB_IDLE)
			schedules += job->server.channel->totals.schedules;
	if (quest->exhaustive)
		rdt_append(&bound, "; bound %u is complete for %zu of %zu scenarios",
			   oldest->target->bounds_covered, done, quest->target_count);
	rdt_progress_show("%.0f s: %" PRIu64 " schedules, %.0f a second, %zu finding%s%s", seconds,
			  schedules, (double)schedules / seconds, search->captured.count,
			  search->captured.count == 1 ? "" : "s", bound);
}

static void await_answers(struct search *search)
{
	size_t count = search->quest->jobs;

	for (size_t i = 0; i < count; i++)
		search->bells[i] = (struct pollfd){ .fd = search->jobs[i].state == JOB_RUNNING ?
								  search->jobs[i].server.bell :
								  -1,
						    .events = POLLIN };
	if (poll(search->bells, count, POLL_MS) <= 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (search->bells[i].revents)
			take_answer(search, &search->jobs[i]);
}

void rdt_quest_search(struct rdt_quest *quest, struct rdt_recorder *recorder)
{
	struct search search = { .quest = quest,
				 .recorder = recorder,
				 .jobs = rdt_alloc(quest->jobs * sizeof(*search.jobs)),
				 .bells = rdt_alloc(quest->jobs * sizeof(*search.bells)),
				 .began_at = now_seconds() };

	rdt_turns_open(quest);
	for (deal_turns(&search); oldest_job(&search); deal_turns(&search)) {
		await_answers(&search);
		attend_parked(&search);
		check_limits(&search);
		show_progress(&search);
	}
	for (size_t i = 0; i < quest->jobs; i++)
		rdt_server_dismiss(&search.jobs[i].server);
	for (size_t i = 0; i < quest->jobs; i++)
		rdt_server_stop(&search.jobs[i].server);
	rdt_strings_free(&search.captured);
	free(search.jobs);
	free(search.bells);
}
