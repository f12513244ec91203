/*
 * Destroy a listener as it starts to listen, and while requests arrive. Those that it has
 * delivered live on; the rest are its to dispose of.
 */
#include "workloads/kit/kit.h"

enum {
	REQUESTS,
	LISTEN
};

#define MOST_CLIENTS 3
#define BACKLOG 8

struct state {
	struct rdt_endpoint *listener;
	bool listened;
	unsigned int client_count;
	struct rdt_endpoint *clients[MOST_CLIENTS];
};

static int prepare_clients(struct rdt_round *round)
{
	struct rdt_scene *scene = rdt_scene_of(round);
	struct state *state = round->state;
	int err;

	state->listener = rdt_listener_create(scene);
	if (!state->listener)
		return -ENOMEM;
	if (round->variant == LISTEN)
		return 0;
	err = rdt_listener_listen(state->listener, BACKLOG);
	state->client_count = rdt_draw_count(&round->random, MOST_CLIENTS);
	for (unsigned int at = 0; at < state->client_count && !err; at++) {
		state->clients[at] = rdt_endpoint_create(scene);
		err = rdt_client_prepare(state->clients[at], state->listener, RDT_READY);
	}
	return err;
}

static void connect_clients(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;
	struct rdt_endpoint *last = NULL;

	if (racer->round->variant == LISTEN)
		state->listened = !rdt_listener_listen(state->listener, BACKLOG);
	for (unsigned int at = 0; at < state->client_count; at++) {
		enum rdt_welcome welcome = rdt_draw(&racer->random, RDT_WELCOME_HOLD);

		if (!rdt_endpoint_connect(state->clients[at], welcome, 0))
			last = state->clients[at];
	}
	/* A real stack may drop the request in silence, and try again seconds later. */
	if (last && racer->round->batch->caps & RDT_CAP_CONNECT_TIMEOUT)
		rdt_endpoint_await(last, RDT_CONNECT_RESULT);
	else if (last)
		rdt_endpoint_await_briefly(last, RDT_CONNECT_RESULT);
}

static void destroy_listener(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	rdt_endpoint_destroy(state->listener);
}

static void judge(struct rdt_round *round)
{
	struct state *state = round->state;

	round->winner = !state->listened &&
			!(rdt_load(&state->listener->events) & RDT_EVENT(CONNECT_REQUEST));
}

static const struct rdt_workload listener_destroy = {
	.name = "listener-destroy",
	.summary = "Destroy a listener while connect requests arrive",
	.needs = RDT_CAP_CM,
	.catches = "reject-keeps-reference listener-list-unlocked listener-forgets-children "
		   "failed-request-abandoned",
	.sides = { "request", "destroy" },
	.variants = { [REQUESTS] = { .name = "requests" }, [LISTEN] = { .name = "listen" } },
	.crowd = RDT_CROWD_SIDE_1,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_connections,
	.setup = prepare_clients,
	.racers = { connect_clients, destroy_listener },
	.finish = judge,
};
RDT_WORKLOAD(listener_destroy);
