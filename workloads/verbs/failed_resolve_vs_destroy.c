/*
 * Destroy an id while an address resolution fails because no neighbour answers before its timer
 * fires. The id may already have failed once, that way or for want of a route, which reuses its
 * request.
 */
#include "workloads/verbs/kit/lab.h"

#define NEIGHBOUR_TIMEOUT_MS 2

enum {
	NO_NEIGHBOUR,
	NO_NEIGHBOUR_AGAIN,
	SUCCESS_AFTER_FAILURE
};

struct state {
	struct rdt_cm_id *id;
	union rdt_address destination;
};

/* With no route, the kernel takes any IPv4 address for a neighbour of the link that is bound. */
static void choose_addresses(struct rdt_round *round, struct rdt_cm_place *place,
			     union rdt_address *destination)
{
	const struct rdt_device *device = rdt_cm_scene_of(round)->device;

	*place = rdt_lab_place(round, RDT_LAB_NEAR);
	*destination = rdt_lab_silent_address();
	if (round->variant != SUCCESS_AFTER_FAILURE || !device->ipv6.any.sa_family)
		return;
	place->device = device;
	place->address = device->ipv6;
	*destination = device->ipv6;
	destination->v6.sin6_addr.s6_addr[2] ^= 0xff;
}

static int prepare(struct rdt_round *round)
{
	struct state *state = round->state;
	struct rdt_cm_place place;

	choose_addresses(round, &place, &state->destination);
	state->id = rdt_cm_create(rdt_cm_scene_of(round), &place);
	if (!state->id)
		return -ENOMEM;
	if (round->variant == NO_NEIGHBOUR)
		return 0;
	/* With no route it is the call that fails, and there is no event. */
	if (!rdt_cm_resolve_addr(state->id, &state->destination, NEIGHBOUR_TIMEOUT_MS) &&
	    rdt_cm_await(state->id, RDT_RAW_ADDR_RESULT) != RDT_RAW(ADDR_ERROR))
		return -EISCONN;
	if (round->variant == SUCCESS_AFTER_FAILURE)
		state->destination = place.address;
	return 0;
}

static void resolve(struct rdt_round *round)
{
	struct state *state = round->state;

	if (rdt_cm_resolve_addr(state->id, &state->destination, NEIGHBOUR_TIMEOUT_MS))
		rdt_cm_destroy(state->id);
}

static void await_result(struct rdt_racer *racer)
{
	rdt_cm_await(((struct state *)racer->round->state)->id, RDT_RAW_ADDR_RESULT);
}

static void destroy(struct rdt_racer *racer)
{
	rdt_cm_destroy(((struct state *)racer->round->state)->id);
}

static void judge(struct rdt_round *round)
{
	rdt_cm_judge(round, ((struct state *)round->state)->id, RDT_RAW_ADDR_RESULT);
}

static const struct rdt_workload failed_resolve_vs_destroy = {
	.name = "failed-resolve-vs-destroy",
	.summary = "Destroy an id while its address resolution fails, or is tried again",
	.needs = RDT_CAP_VERBS | RDT_CAP_DISPOSABLE,
	.sides = { "result", "destroy" },
	.variants = { [NO_NEIGHBOUR] = { .name = "no-neighbour" },
		      [NO_NEIGHBOUR_AGAIN] = { .name = "no-neighbour-again" },
		      [SUCCESS_AFTER_FAILURE] = { .name = "success-after-failure" } },
	.fixture = &rdt_cm_fixture,
	.batch_size = sizeof(struct rdt_lab),
	.round_size = sizeof(struct state),
	.open = rdt_lab_open,
	.close = rdt_lab_close,
	.setup = prepare,
	.launch = resolve,
	.racers = { await_result, destroy },
	.finish = judge,
};
RDT_WORKLOAD(failed_resolve_vs_destroy);
