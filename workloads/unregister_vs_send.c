/*
 * Unregister an agent while threads send on it. Every send that was accepted gets its callback,
 * and none comes once unregister has returned.
 */
#include "workloads/kit/kit.h"

#define MOST_SENDS 4

struct state {
	struct rdt_agent *agent;
};

static int register_agent(struct rdt_round *round)
{
	struct state *state = round->state;

	state->agent = rdt_agent_register(rdt_scene_of(round));
	return state->agent ? 0 : -ENOMEM;
}

static void send_requests(struct rdt_racer *racer)
{
	struct rdt_scene *scene = rdt_scene_of(racer->round);
	struct state *state = racer->round->state;

	for (unsigned int left = rdt_draw_count(&racer->random, MOST_SENDS); left; left--) {
		struct rdt_request request = rdt_mad_draw_request(scene, &racer->random);

		rdt_mad_send(scene, state->agent, &request);
	}
	rdt_sends_await(scene);
}

static void unregister_agent(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	rdt_agent_unregister(state->agent);
}

static const struct rdt_workload unregister_vs_send = {
	.name = "unregister-vs-send",
	.summary = "Unregister a MAD agent while threads send on it",
	.needs = RDT_CAP_MAD,
	.completions = true,
	.catches = "unregister-skips-wait unregister-leaves-timer unregister-drops-sends "
		   "unregister-holds-lock",
	.sides = { "send", "unregister" },
	.crowd = RDT_CROWD_SIDE_0,
	.fixture = &rdt_scene_fixture,
	.round_size = sizeof(struct state),
	.open = rdt_stage_share_agents,
	.setup = register_agent,
	.racers = { send_requests, unregister_agent },
	.finish = rdt_sends_judge,
};
RDT_WORKLOAD(unregister_vs_send);
