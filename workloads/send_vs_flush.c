/*
 * Post sends, from one thread or several, while the connection is torn down under them. Each
 * must complete once: successfully, or flushed.
 */
#include "workloads/kit/kit.h"

enum {
	FLUSH,
	DISCONNECT,
	DESTROY,
	PEER_DISCONNECT,
	PEER_DESTROY
};

#define MOST_SENDS 12

struct state {
	struct rdt_connection connection;
	unsigned int sends_each;
};

static int connect_pair(struct rdt_round *round)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	struct state *state = round->state;
	unsigned int senders = round->width - 1;
	unsigned int receives;
	int err = rdt_connection_open(scene, RDT_CONNECTED, &state->connection);

	if (err)
		return err;
	scene->in_order = senders == 1;
	state->sends_each = rdt_draw_count(&round->random, MOST_SENDS);
	if (state->sends_each * senders >= RDT_QP_DEPTH)
		state->sends_each = 1;
	/* iWARP ends a connection on a message that finds no receive. */
	receives = state->sends_each * senders + 1;
	return rdt_post_receives(state->connection.server, receives) == receives ? 0 : -ENOMEM;
}

static void send_messages(struct rdt_racer *racer)
{
	struct rdt_scene *scene = rdt_scene_of(racer->round);
	struct state *state = racer->round->state;

	rdt_post_sends(state->connection.client, state->sends_each);
	rdt_sends_await(scene);
	/* One more shows if the QP stayed down. Not always: its doorbell may mend a lost flush. */
	if (rdt_load(&scene->teardown_begun) && !racer->index && rdt_draw_one_in(&racer->random, 2))
		rdt_post_bystander(state->connection.client);
}

static void tear_down(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;
	unsigned int variant = racer->round->variant;
	struct rdt_endpoint *endpoint =
		variant >= PEER_DISCONNECT ? state->connection.server : state->connection.client;

	if (variant == FLUSH)
		rdt_endpoint_flush(endpoint);
	else if (variant == DISCONNECT || variant == PEER_DISCONNECT)
		rdt_endpoint_disconnect(endpoint);
	else
		rdt_endpoint_destroy(endpoint);
}

static const struct rdt_workload send_vs_flush = {
	.name = "send-vs-flush",
	.summary = "Post sends while the QP is flushed, disconnected or destroyed",
	.needs = RDT_CAP_CM,
	.weight = 2,
	.completions = true,
	.catches = "qp-destroy-skips-reaper flush-keeps-success late-post-not-flushed "
		   "dead-qp-completes flush-overwritten qp-number-reused work-queued-twice "
		   "arm-without-recheck",
	.sides = { "send", "flush" },
	.variants = {
		[FLUSH] = { .name = "flush" },
		[DISCONNECT] = { .name = "disconnect" },
		[DESTROY] = { .name = "destroy" },
		[PEER_DISCONNECT] = { .name = "peer-disconnect" },
		[PEER_DESTROY] = { .name = "peer-destroy" },
	},
	.crowd = RDT_CROWD_SIDE_0,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_connections,
	.setup = connect_pair,
	.racers = { send_messages, tear_down },
	.finish = rdt_sends_judge,
};
RDT_WORKLOAD(send_vs_flush);
