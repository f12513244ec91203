/*
 * Post while a QP moves to ERR, and after it. The verbs specification has all such work flushed,
 * and consumers drain a QP by waiting for a marker that they post last. Other workloads excuse
 * a device that strands late work; this one does not.
 */
#include "workloads/verbs/kit/verbs.h"

enum {
	REQUESTER,
	RESPONDER
};

static int connect_pair(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);

	rig->strict = true;
	rdt_rig_pair(rig, (struct rdt_pair_plan){ 0 });
	return rdt_rig_prime(rig);
}

static void flush_and_post_markers(struct rdt_racer *racer)
{
	struct rdt_rig *rig = rdt_rig_of(racer->round);
	struct rdt_rig_qp *qp =
		racer->round->variant == REQUESTER ? rig->requester : rig->requester->peer;

	if (rdt_wire_flush(qp))
		return;
	rdt_traffic_post(qp, (struct rdt_order){ .operation = RDT_OP_SEND });
	rdt_dwell(20);
	rdt_traffic_post_receives(qp, 1);
}

static const struct rdt_workload post_vs_error = {
	.name = "post-vs-error",
	.summary = "Post sends and receives while a QP moves to ERR, and after",
	.needs = RDT_CAP_VERBS,
	.completions = true,
	.sides = { "post", "flush" },
	.variants = {
		[REQUESTER] = { .name = "requester" },
		[RESPONDER] = { .name = "responder" },
	},
	.fixture = &rdt_rig_fixture,
	.setup = connect_pair,
	.racers = { rdt_rig_stream, flush_and_post_markers },
};
RDT_WORKLOAD(post_vs_error);
