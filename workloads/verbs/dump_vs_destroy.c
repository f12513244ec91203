/*
 * List the device's objects, as `rdma resource` does, while a connection's are destroyed. A dump
 * reads objects of every process, hence only in a guest.
 */
#include "lib/verbs/resources.h"
#include "workloads/verbs/kit/cm.h"

enum {
	REQUESTED,
	CONNECTED
};

static int prepare(struct rdt_round *round)
{
	return rdt_cm_pair_draw(round, false,
				round->variant == CONNECTED ? RDT_CM_CONNECTED : RDT_CM_REQUESTED,
				round->state);
}

static void dump(struct rdt_racer *racer)
{
	struct rdt_resources resources;

	rdt_call_begin(0, 0, "dump");
	rdt_resources_count(racer->round->batch->device, &resources);
	rdt_call_end(0, 0, "dump", resources.known ? 0 : -EIO);
}

static void destroy_all(struct rdt_racer *racer)
{
	rdt_cm_scene_clear(rdt_cm_scene_of(racer->round));
}

static const struct rdt_workload dump_vs_destroy = {
	.name = "dump-vs-destroy",
	.summary = "Dump the kernel's ids, QPs, CQs and memory regions while they are destroyed",
	.needs = RDT_CAP_VERBS | RDT_CAP_DISPOSABLE,
	.sides = { "dump", "destroy" },
	.variants = { [REQUESTED] = { .name = "requested" },
		      [CONNECTED] = { .name = "connected" } },
	.crowd = RDT_CROWD_SIDE_0,
	.fixture = &rdt_cm_fixture,
	.round_size = sizeof(struct rdt_cm_pair),
	.setup = prepare,
	.racers = { dump, destroy_all },
};
RDT_WORKLOAD(dump_vs_destroy);
