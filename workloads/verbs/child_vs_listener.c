/*
 * Destroy a listener and its child together, so that either may go first. A wildcard listener is
 * one kernel id for each device, and listens on every address, hence only in a guest.
 */
#include "workloads/verbs/kit/cm.h"

enum {
	UNANSWERED,
	CONNECTED,
	WILDCARD_UNANSWERED,
	WILDCARD_CONNECTED,
	WILDCARD_ARRIVING
};

static int prepare(struct rdt_round *round)
{
	static const enum rdt_cm_progress goals[] = {
		[UNANSWERED] = RDT_CM_REQUESTED,	  [CONNECTED] = RDT_CM_CONNECTED,
		[WILDCARD_UNANSWERED] = RDT_CM_REQUESTED, [WILDCARD_CONNECTED] = RDT_CM_CONNECTED,
		[WILDCARD_ARRIVING] = RDT_CM_ROUTED,
	};
	struct rdt_cm_scene *scene = rdt_cm_scene_of(round);
	struct rdt_cm_place active = rdt_cm_place(scene, &round->random), passive = active;

	passive.wildcard = round->variant >= WILDCARD_UNANSWERED;
	return rdt_cm_pair_open(scene, &passive, &active, goals[round->variant], round->state);
}

static void child_side(struct rdt_racer *racer)
{
	struct rdt_cm_pair *pair = racer->round->state;

	if (pair->child)
		rdt_cm_destroy(pair->child);
	else if (!rdt_cm_connect(pair->client))
		rdt_cm_await_briefly(pair->listener, RDT_RAW(CONNECT_REQUEST));
}

static void destroy_listener(struct rdt_racer *racer)
{
	rdt_cm_destroy(((struct rdt_cm_pair *)racer->round->state)->listener);
}

static void judge(struct rdt_round *round)
{
	struct rdt_cm_pair *pair = round->state;

	if (!pair->child)
		rdt_cm_judge(round, pair->listener, RDT_RAW(CONNECT_REQUEST));
}

static const struct rdt_workload child_vs_listener = {
	.name = "child-vs-listener",
	.summary = "Destroy an IPv4, IPv6 or wildcard listener and its child in either order",
	.needs = RDT_CAP_VERBS,
	.sides = { "child", "listener" },
	.variants = { [UNANSWERED] = { .name = "unanswered" },
		      [CONNECTED] = { .name = "connected" },
		      [WILDCARD_UNANSWERED] = { .name = "wildcard-unanswered",
						.needs = RDT_CAP_DISPOSABLE },
		      [WILDCARD_CONNECTED] = { .name = "wildcard-connected",
					       .needs = RDT_CAP_DISPOSABLE },
		      [WILDCARD_ARRIVING] = { .name = "wildcard-arriving",
					      .needs = RDT_CAP_DISPOSABLE } },
	.fixture = &rdt_cm_fixture,
	.round_size = sizeof(struct rdt_cm_pair),
	.setup = prepare,
	.racers = { child_side, destroy_listener },
	.finish = judge,
};
RDT_WORKLOAD(child_vs_listener);
