/*
 * Destroy a client whose connect gets no answer, as the silent peer finally goes away. On iWARP
 * the destroy cannot return before that. The peer there may also be a plain TCP socket.
 */
#include "workloads/verbs/kit/cm_socket.h"

enum {
	UNREAD_REQUEST,
	SOCKET_CLOSES,
	SOCKET_NEVER_ACCEPTS
};

struct state {
	struct rdt_cm_pair pair;
	struct rdt_cm_socket socket;
};

static int connect_to_unread_listener(struct rdt_round *round, struct rdt_cm_pair *pair)
{
	struct rdt_cm_scene *scene = rdt_cm_scene_of(round);
	struct rdt_cm_place active = rdt_cm_place(scene, &round->random), passive = active;
	int err;

	passive.channel = rdt_cm_channel_open(scene);
	if (!passive.channel)
		return -ENOMEM;
	err = rdt_cm_pair_open(scene, &passive, &active, RDT_CM_ROUTED, pair);
	if (!err)
		err = rdt_cm_connect(pair->client);
	return err || rdt_cm_channel_has_event(passive.channel, RDT_CM_ARRIVAL_MS) ? err :
										     -ETIMEDOUT;
}

static int prepare(struct rdt_round *round)
{
	struct state *state = round->state;
	int err;

	if (round->variant == UNREAD_REQUEST)
		return connect_to_unread_listener(round, &state->pair);
	err = rdt_cm_socket_connect(round, round->variant == SOCKET_CLOSES, &state->socket);
	state->pair.client = state->socket.client;
	return err;
}

static void go_away(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	if (state->pair.listener)
		rdt_cm_destroy(state->pair.listener);
	rdt_cm_socket_close(&state->socket);
	rdt_cm_await_briefly(state->pair.client, RDT_RAW_CONNECT_RESULT);
}

static void destroy_client(struct rdt_racer *racer)
{
	rdt_cm_destroy(((struct state *)racer->round->state)->pair.client);
}

static void judge(struct rdt_round *round)
{
	rdt_cm_judge(round, ((struct state *)round->state)->pair.client, RDT_RAW_CONNECT_RESULT);
}

static void close_socket(struct rdt_round *round)
{
	rdt_cm_socket_close(&((struct state *)round->state)->socket);
}

static const struct rdt_workload silence_vs_destroy = {
	.name = "silence-vs-destroy",
	.summary = "Destroy a client whose connect is unanswered, as its silent peer goes away",
	.needs = RDT_CAP_VERBS,
	.sides = { "peer", "destroy" },
	.variants = { [UNREAD_REQUEST] = { .name = "unread-request" },
		      [SOCKET_CLOSES] = { .name = "socket-closes", .needs = RDT_CAP_IWARP },
		      [SOCKET_NEVER_ACCEPTS] = { .name = "socket-never-accepts",
						 .needs = RDT_CAP_IWARP } },
	.fixture = &rdt_cm_fixture,
	.round_size = sizeof(struct state),
	.setup = prepare,
	.racers = { go_away, destroy_client },
	.finish = judge,
	.teardown = close_socket,
};
RDT_WORKLOAD(silence_vs_destroy);
