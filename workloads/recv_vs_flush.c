/*
 * Tear the receiver down while numbered messages stream in, with more receives posted than there
 * are messages. Each message may fill one receive, in order; the rest must be flushed.
 */
#include "workloads/kit/kit.h"

enum {
	FLUSH,
	DISCONNECT,
	DESTROY
};

#define MOST_SENDS 40
#define MOST_SPARE_RECEIVES (RDT_QP_DEPTH - MOST_SENDS)

struct state {
	struct rdt_connection connection;
	unsigned int sends;
};

static int post_receives(struct rdt_round *round)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	struct state *state = round->state;
	unsigned int receives;
	int err = rdt_connection_open(scene, RDT_CONNECTED, &state->connection);

	if (err)
		return err;
	scene->in_order = true;
	state->sends = rdt_draw_count(&round->random, MOST_SENDS);
	receives = state->sends + rdt_draw_count(&round->random, MOST_SPARE_RECEIVES);
	return rdt_post_receives(state->connection.server, receives) == receives ? 0 : -ENOMEM;
}

static void stream_messages(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	rdt_post_sends(state->connection.client, state->sends);
	rdt_sends_await(rdt_scene_of(racer->round));
}

static void tear_receiver_down(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	if (racer->round->variant == FLUSH)
		rdt_endpoint_flush(state->connection.server);
	else if (racer->round->variant == DISCONNECT)
		rdt_endpoint_disconnect(state->connection.server);
	else
		rdt_endpoint_destroy(state->connection.server);
}

/* The stream wins if most of it arrived, so the teardown is aimed at its middle. */
static void judge(struct rdt_round *round)
{
	struct state *state = round->state;

	rdt_sends_judge(round);
	round->winner = rdt_sends_count(rdt_scene_of(round)).delivered * 2 <= state->sends;
}

static const struct rdt_workload recv_vs_flush = {
	.name = "recv-vs-flush",
	.summary = "Tear the receiver down while numbered messages stream in",
	.needs = RDT_CAP_CM,
	.weight = 2,
	.completions = true,
	.catches = "repeat-not-filtered",
	.sides = { "receive", "flush" },
	.variants = {
		[FLUSH] = { .name = "flush" },
		[DISCONNECT] = { .name = "disconnect" },
		[DESTROY] = { .name = "destroy" },
	},
	.crowd = RDT_CROWD_SIDE_1,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_connections,
	.setup = post_receives,
	.racers = { stream_messages, tear_receiver_down },
	.finish = judge,
};
RDT_WORKLOAD(recv_vs_flush);
