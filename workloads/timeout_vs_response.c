/* Answer a request just as it times out. It must end one way or the other, and only once. */
#include "workloads/kit/kit.h"

enum {
	LAST_TRY,
	RETRY,
	SEGMENTED
};

#define TIMEOUT_CALLS 20

static void send_request(struct rdt_round *round)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	rdt_token *sent = round->state;
	struct rdt_request request = {
		.timeout_ns = TIMEOUT_CALLS * rdt_pace.call_ns,
		.retries = round->variant == RETRY,
		.segments = round->variant == SEGMENTED ? RDT_MAD_MAX_SEGMENTS : 1,
		.reply = RDT_REPLY_HELD,
	};

	*sent = rdt_mad_send(scene, scene->stage->requester, &request);
}

static void await_outcome(struct rdt_racer *racer)
{
	rdt_sends_await(rdt_scene_of(racer->round));
}

static void respond(struct rdt_racer *racer)
{
	struct rdt_scene *scene = rdt_scene_of(racer->round);
	rdt_token *sent = racer->round->state;

	if (!rdt_mad_await_held(scene, *sent))
		return;
	rdt_scene_begin_teardown(scene);
	rdt_mad_answer(scene, *sent);
}

static void judge(struct rdt_round *round)
{
	rdt_token *sent = round->state;

	rdt_sends_judge(round);
	round->winner = *sent && rdt_work_state(*sent).responded;
}

static const struct rdt_workload timeout_vs_response = {
	.name = "timeout-vs-response",
	.summary = "Answer a request just as it times out or is retried",
	.needs = RDT_CAP_MAD,
	.completions = true,
	.catches = "timeout-races-response",
	.sides = { "timeout", "response" },
	.variants = {
		[LAST_TRY] = { .name = "last-try" },
		[RETRY] = { .name = "retry" },
		[SEGMENTED] = { .name = "segmented", .needs = RDT_CAP_MAD_SEGMENTS },
	},
	.crowd = RDT_CROWD_SIDE_1,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(rdt_token),
	.open = rdt_stage_share_agents,
	.launch = send_request,
	.racers = { await_outcome, respond },
	.finish = judge,
};
RDT_WORKLOAD(timeout_vs_response);
