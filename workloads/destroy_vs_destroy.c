/*
 * Destroy two neighbours at once, with work outstanding: an endpoint and its CQ, the two ends of a
 * connection, a child and its listener, or two agents of one port. Each destroy keeps its own
 * promises, whatever the other has reached. Only the CQ's may fail, with -EBUSY.
 *
 * With rdma-core, it is the consumer who must order a QP's destroy before its CQ's. So this needs
 * a stack whose destroy completes the work itself.
 */
#include "workloads/kit/kit.h"

enum {
	QUEUE,
	PEER,
	LISTENER,
	AGENT
};

#define MOST_MESSAGES 4
#define BACKLOG 8
/* About how long a connection takes to close, once both its ends are destroyed. */
#define CLOSE_CALLS 50

struct state {
	struct rdt_connection connection;
	unsigned int messages;
	/* What each side destroys. */
	struct rdt_party *victims[2];
	_Atomic unsigned int destroys_begun;
	/* The first destroy to return: its side plus 1, and whether the other had begun. */
	_Atomic unsigned int first;
	bool met;
};

static int prepare_queue(struct rdt_round *round, struct state *state)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	int err = rdt_queue_create(scene, rdt_draw(&round->random, 2), 1);

	if (!err)
		err = rdt_connection_open(scene, RDT_READY, &state->connection);
	if (err)
		return err;
	rdt_post_receives(state->connection.client, state->messages);
	state->victims[0] = &state->connection.client->party;
	state->victims[1] = &scene->queue->party;
	return 0;
}

static int prepare_peers(struct rdt_round *round, struct state *state)
{
	struct rdt_connection *connection = &state->connection;
	int err = rdt_connection_open(rdt_scene_of(round), RDT_CONNECTED, connection);

	if (err)
		return err;
	rdt_post_receives(connection->server, state->messages);
	state->victims[0] = &connection->client->party;
	state->victims[1] = &connection->server->party;
	return 0;
}

static int prepare_child(struct rdt_round *round, struct state *state)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	struct rdt_endpoint *listener = rdt_listener_create(scene);
	enum rdt_welcome welcome =
		rdt_draw_one_in(&round->random, 2) ? RDT_WELCOME_ACCEPT : RDT_WELCOME_HOLD;
	struct rdt_endpoint *client, *child;
	int err = listener ? rdt_listener_listen(listener, BACKLOG) : -ENOMEM;

	if (err)
		return err;
	client = rdt_endpoint_create(scene);
	err = rdt_client_prepare(client, listener, RDT_READY);
	if (!err)
		err = rdt_endpoint_connect(client, welcome, 0);
	if (err)
		return err;
	child = rdt_client_await_child(client);
	if (!child)
		return -ECONNABORTED;
	state->victims[0] = &child->party;
	state->victims[1] = &listener->party;
	return 0;
}

static int prepare_agents(struct rdt_round *round, struct state *state)
{
	struct rdt_scene *scene = rdt_scene_of(round);

	for (unsigned int side = 0; side < 2; side++) {
		struct rdt_agent *agent = rdt_agent_register(scene);
		struct rdt_request request = rdt_mad_draw_request(scene, &round->random);

		if (!agent)
			return -ENOMEM;
		rdt_mad_send(scene, agent, &request);
		state->victims[side] = &agent->party;
	}
	return 0;
}

static int prepare_neighbours(struct rdt_round *round)
{
	static int (*const prepare[])(struct rdt_round *, struct state *) = {
		[QUEUE] = prepare_queue,
		[PEER] = prepare_peers,
		[LISTENER] = prepare_child,
		[AGENT] = prepare_agents,
	};
	struct state *state = round->state;

	state->messages = rdt_draw_count(&round->random, MOST_MESSAGES);
	return prepare[round->variant](round, state);
}

/* So that messages are on the wire when both ends go. */
static void start_messages(struct rdt_round *round)
{
	struct state *state = round->state;

	if (round->variant == PEER)
		rdt_post_sends(state->connection.client, state->messages);
}

static void destroy_victim(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;
	struct rdt_party *victim = state->victims[racer->index];
	enum rdt_kind kind = rdt_token_kind(victim->token);
	unsigned int nobody = 0;
	int err;

	rdt_add(&state->destroys_begun, 1);
	if (kind == RDT_KIND_CQ)
		err = rdt_queue_destroy((struct rdt_queue *)victim);
	else if (kind == RDT_KIND_AGENT)
		err = rdt_agent_unregister((struct rdt_agent *)victim);
	else
		err = rdt_endpoint_destroy((struct rdt_endpoint *)victim);
	if (rdt_replace(&state->first, &nobody, racer->index + 1))
		state->met = rdt_load(&state->destroys_begun) == 2;
	if (err && (kind != RDT_KIND_CQ || err != -EBUSY))
		rdt_party_report_undestroyable(victim, err);
	/* The QPs' last references go with the connection, so its close is part of the race. */
	if (racer->round->variant == PEER && racer->index)
		rdt_delay(CLOSE_CALLS * rdt_pace.call_ns);
}

/* A CQ's destroy succeeds once its endpoint's has begun: the flip is where they meet. */
static void judge(struct rdt_round *round)
{
	struct state *state = round->state;

	round->overlapped = state->met;
	if (round->variant == QUEUE)
		round->winner = !rdt_object_is_destroyed(state->victims[1]->token);
	else
		round->winner = rdt_load(&state->first) - 1;
}

static const struct rdt_workload destroy_vs_destroy = {
	.name = "destroy-vs-destroy",
	.summary = "Destroy an object while its CQ, peer, listener or fellow agent is destroyed",
	.needs = RDT_CAP_CM | RDT_CAP_FLUSH_ON_DESTROY,
	.completions = true,
	.catches = "qp-detached-before-flush",
	.sides = { "destroy", "neighbour" },
	.variants = {
		[QUEUE] = { .name = "queue" },
		[PEER] = { .name = "peer" },
		[LISTENER] = { .name = "listener" },
		[AGENT] = { .name = "agent", .needs = RDT_CAP_MAD },
	},
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_all,
	.setup = prepare_neighbours,
	.launch = start_messages,
	.racers = { destroy_victim, destroy_victim },
	.finish = judge,
};
RDT_WORKLOAD(destroy_vs_destroy);
