/*
 * A window's owner invalidates it just as its peer does, with a SEND. The one that comes second
 * finds the window free: it may succeed or fail, but must complete.
 */
#include "workloads/verbs/kit/verbs.h"

static int build(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);

	rdt_rig_pair(rig, (struct rdt_pair_plan){ 0 });
	rdt_rig_bound_mw(rig, IBV_MW_TYPE_2, rdt_rig_target_mr(rig, NULL));
	rdt_rig_prime(rig);
	rdt_rig_disturb(rig);
	return rig->err;
}

static void invalidate_remotely(struct rdt_racer *racer)
{
	rdt_memory_invalidate(rdt_rig_of(racer->round), RDT_OP_SEND_INVALIDATE);
}

static void invalidate_locally(struct rdt_racer *racer)
{
	rdt_memory_invalidate(rdt_rig_of(racer->round), RDT_OP_INVALIDATE);
}

static const struct rdt_workload invalidate_both = {
	.name = "invalidate-both",
	.summary = "Invalidate one window from both ends at once",
	.needs = RDT_CAP_VERBS | RDT_CAP_WINDOWS | RDT_CAP_DISPOSABLE,
	.only_by_name = true,
	.completions = true,
	.sides = { "remote", "local" },
	.fixture = &rdt_rig_fixture,
	.setup = build,
	.racers = { invalidate_remotely, invalidate_locally },
};
RDT_WORKLOAD(invalidate_both);
