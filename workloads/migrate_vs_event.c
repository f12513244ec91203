/*
 * Move an endpoint to another channel while its events flow, and then destroy it. No event may
 * be lost, repeated or reordered, and destroy must wait for a callback on either channel.
 */
#include "workloads/kit/kit.h"

enum {
	CLIENT,
	LISTENER,
	THEN_DESTROY
};

struct state {
	struct rdt_endpoint *client;
	struct rdt_endpoint *migrant;
};

static int prepare_client(struct rdt_round *round)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	struct state *state = round->state;
	struct rdt_endpoint *listener =
		round->variant == LISTENER ? rdt_listener_create(scene) : scene->stage->listener;

	if (!listener || (round->variant == LISTENER && rdt_listener_listen(listener, 1)))
		return -ENOMEM;
	state->client = rdt_endpoint_create(scene);
	state->migrant = round->variant == LISTENER ? listener : state->client;
	return rdt_client_prepare(state->client, listener, RDT_READY);
}

/* Two events in quick succession, so that one can overtake the other. */
static void connect_and_hang_up(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;
	struct rdt_endpoint *child;

	if (rdt_endpoint_connect(state->client, RDT_WELCOME_ACCEPT, 0))
		return;
	child = rdt_client_await_child(state->client);
	if (child)
		rdt_endpoint_destroy(child);
	rdt_endpoint_await(state->client, RDT_CONNECTION_END);
}

static void migrate(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	for (unsigned int left = rdt_draw_count(&racer->random, 2); left; left--)
		rdt_endpoint_migrate(state->migrant);
	if (racer->round->variant == THEN_DESTROY)
		rdt_endpoint_destroy(state->migrant);
}

static const struct rdt_workload migrate_vs_event = {
	.name = "migrate-vs-event",
	.summary = "Move an endpoint to another channel while its events flow",
	.needs = RDT_CAP_CM | RDT_CAP_MIGRATE | RDT_CAP_PEER_NOTICES,
	.catches = "migrate-ignores-handler",
	.sides = { "event", "migrate" },
	.variants = {
		[CLIENT] = { .name = "client" },
		[LISTENER] = { .name = "listener" },
		[THEN_DESTROY] = { .name = "then-destroy" },
	},
	.crowd = RDT_CROWD_SIDE_1,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_connections,
	.setup = prepare_client,
	.racers = { connect_and_hang_up, migrate },
};
RDT_WORKLOAD(migrate_vs_event);
