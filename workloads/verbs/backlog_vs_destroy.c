/*
 * Nobody reads a listener's channel, so its backlog is full. Destroy it, with the requests that it
 * holds, while more arrive and are turned away.
 */
#include "workloads/verbs/kit/cm.h"

#define MOST_LATECOMERS 3

struct state {
	struct rdt_cm_pair first;
	unsigned int latecomer_count;
	struct rdt_cm_id *latecomers[MOST_LATECOMERS];
};

static int fill_backlog(struct rdt_round *round)
{
	struct rdt_cm_scene *scene = rdt_cm_scene_of(round);
	struct rdt_cm_place active = rdt_cm_place(scene, &round->random), passive = active;
	struct state *state = round->state;
	struct rdt_cm_pair *first = &state->first;

	passive.channel = rdt_cm_channel_open(scene);
	first->listener = passive.channel ? rdt_cm_listen(scene, &passive, 1) : NULL;
	if (!first->listener)
		return -EADDRNOTAVAIL;
	state->latecomer_count = rdt_draw_count(&round->random, MOST_LATECOMERS);
	for (unsigned int at = 0; at < state->latecomer_count; at++) {
		state->latecomers[at] = rdt_cm_client(scene, &active, &first->listener->address);
		if (!state->latecomers[at])
			return -EHOSTUNREACH;
	}
	first->client = rdt_cm_client(scene, &active, &first->listener->address);
	if (!first->client || rdt_cm_connect(first->client))
		return -EHOSTUNREACH;
	return rdt_cm_channel_has_event(passive.channel, RDT_CM_ARRIVAL_MS) ? 0 : -ETIMEDOUT;
}

static void overflow(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	for (unsigned int at = 0; at < state->latecomer_count; at++)
		rdt_cm_connect(state->latecomers[at]);
}

static void destroy_listener(struct rdt_racer *racer)
{
	rdt_cm_destroy(((struct state *)racer->round->state)->first.listener);
}

static const struct rdt_workload backlog_vs_destroy = {
	.name = "backlog-vs-destroy",
	.summary = "Destroy a listener whose backlog is full while more requests arrive",
	.needs = RDT_CAP_VERBS,
	.sides = { "requests", "destroy" },
	.fixture = &rdt_cm_fixture,
	.round_size = sizeof(struct state),
	.setup = fill_backlog,
	.racers = { overflow, destroy_listener },
};
RDT_WORKLOAD(backlog_vs_destroy);
