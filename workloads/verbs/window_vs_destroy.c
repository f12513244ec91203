/*
 * Bind or invalidate a memory window while the window, its region or its QP is destroyed. Destroy
 * may be refused, or the work may fail; neither may wait for the other.
 */
#include "workloads/verbs/kit/verbs.h"

enum {
	WINDOW,
	REGION,
	QP,
	VICTIMS
};

struct state {
	struct rdt_piece *pieces[VICTIMS];
	bool succeeded;
};

static struct state *build_region(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);
	struct state *state = round->state;
	struct rdt_rig_qp *requester = rdt_rig_pair(rig, (struct rdt_pair_plan){ 0 });

	state->pieces[QP] = requester ? &requester->peer->piece : NULL;
	state->pieces[REGION] = rdt_rig_target_mr(rig, NULL);
	return state;
}

/* Only a type 2 window is tied to its QP. */
static int build_free_window(struct rdt_round *round)
{
	bool type_2 = round->variant == QP || rdt_draw(&round->random, 2);
	struct state *state = build_region(round);

	state->pieces[WINDOW] =
		rdt_rig_mw(rdt_rig_of(round), NULL, type_2 ? IBV_MW_TYPE_2 : IBV_MW_TYPE_1);
	return rdt_rig_of(round)->err;
}

static int build_bound_window(struct rdt_round *round)
{
	struct state *state = build_region(round);

	state->pieces[WINDOW] =
		rdt_rig_bound_mw(rdt_rig_of(round), IBV_MW_TYPE_2, state->pieces[REGION]);
	return rdt_rig_of(round)->err;
}

static void bind_window(struct rdt_racer *racer)
{
	struct rdt_rig *rig = rdt_rig_of(racer->round);
	struct state *state = racer->round->state;
	uint32_t rkey;

	state->succeeded = rdt_traffic_succeeds(rig, rdt_memory_bind(rig->requester->peer,
								     state->pieces[WINDOW],
								     state->pieces[REGION], &rkey));
}

static void invalidate_window(struct rdt_racer *racer)
{
	struct rdt_rig *rig = rdt_rig_of(racer->round);
	struct state *state = racer->round->state;

	state->succeeded = rdt_memory_invalidate(rig, RDT_OP_INVALIDATE);
}

static void destroy(struct rdt_racer *racer)
{
	rdt_piece_destroy(((struct state *)racer->round->state)->pieces[racer->round->variant]);
}

static void judge_bind(struct rdt_round *round)
{
	round->winner = !((struct state *)round->state)->succeeded;
}

/* An invalidation that comes in time lets the region or the QP go. */
static void judge_invalidation(struct rdt_round *round)
{
	struct state *state = round->state;

	round->winner = !state->succeeded || !rdt_piece_is_gone(state->pieces[round->variant]);
}

static const struct rdt_workload bind_vs_destroy = {
	.name = "bind-vs-destroy",
	.summary = "Bind a window while it, its region or its QP is destroyed (runs only by name)",
	.needs = RDT_CAP_VERBS | RDT_CAP_WINDOWS | RDT_CAP_DISPOSABLE,
	.only_by_name = true,
	.sides = { "bind", "destroy" },
	.variants = { [WINDOW] = { .name = "window" },
		      [REGION] = { .name = "region" },
		      [QP] = { .name = "qp" } },
	.fixture = &rdt_rig_fixture,
	.round_size = sizeof(struct state),
	.setup = build_free_window,
	.racers = { bind_window, destroy },
	.finish = judge_bind,
};
RDT_WORKLOAD(bind_vs_destroy);

static const struct rdt_workload invalidate_vs_destroy = {
	.name = "invalidate-vs-destroy",
	.summary = "Invalidate a window while it, its region or its QP is destroyed",
	.needs = RDT_CAP_VERBS | RDT_CAP_WINDOWS,
	.completions = true,
	.sides = { "invalidate", "destroy" },
	.variants = { [WINDOW] = { .name = "window" },
		      [REGION] = { .name = "region" },
		      [QP] = { .name = "qp" } },
	.fixture = &rdt_rig_fixture,
	.round_size = sizeof(struct state),
	.setup = build_bound_window,
	.racers = { invalidate_window, destroy },
	.finish = judge_invalidation,
};
RDT_WORKLOAD(invalidate_vs_destroy);
