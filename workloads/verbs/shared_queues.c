/*
 * Two connections share a CQ and an SRQ. Resize either queue, try to destroy the SRQ, or take one
 * connection away, while both carry messages. The SRQ has exactly one receive for each message,
 * so one that a resize drops fails a send.
 */
#include "workloads/verbs/kit/verbs.h"

enum {
	RESIZE_CQ,
	RESIZE_SRQ,
	DESTROY_SRQ,
	FLUSH_NEIGHBOUR,
	DESTROY_NEIGHBOUR
};

#define NEIGHBOUR_BURST 4

struct state {
	struct rdt_rig_qp *neighbour;
};

static int connect_pairs(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);
	struct state *state = round->state;
	struct rdt_pair_plan plan = { .cq = rdt_rig_any_cq(rig) };

	plan.srq = rdt_rig_srq(rig, NULL);
	rig->operations = RDT_OP(SEND);
	rdt_rig_pair(rig, plan);
	state->neighbour = rdt_rig_pair(rig, plan);
	if (rdt_rig_prime(rig))
		return rig->err;
	return rdt_traffic_post_receives(state->neighbour->peer, NEIGHBOUR_BURST) ==
			       NEIGHBOUR_BURST ?
		       0 :
		       -ENOMEM;
}

static void stream_on_both(struct rdt_racer *racer)
{
	struct state *state = racer->round->state;

	rdt_traffic_burst(state->neighbour, NEIGHBOUR_BURST, &racer->random);
	rdt_rig_stream(racer);
}

static void change(struct rdt_racer *racer)
{
	struct rdt_rig_qp *neighbour = ((struct state *)racer->round->state)->neighbour->peer;
	struct rdt_piece *cq = &neighbour->cq->piece, *srq = neighbour->srq;
	/* Smaller or larger than it was, but enough for this round. */
	struct ibv_srq_attr size = { .max_wr = RDT_RIG_WRS / 2 << rdt_draw(&racer->random, 4) };

	switch (racer->round->variant) {
	case RESIZE_CQ:
		RDT_PIECE_CALL(cq, "resize_cq", ibv_resize_cq(cq->cq, (int)size.max_wr));
		break;
	case RESIZE_SRQ:
		RDT_PIECE_CALL(srq, "modify_srq", ibv_modify_srq(srq->srq, &size, IBV_SRQ_MAX_WR));
		break;
	case DESTROY_SRQ:
		rdt_piece_destroy_in_vain(srq);
		break;
	case FLUSH_NEIGHBOUR:
		rdt_wire_flush(neighbour);
		break;
	default:
		rdt_piece_destroy(&neighbour->piece);
	}
}

static const struct rdt_workload shared_queues = {
	.name = "shared-queues",
	.summary = "Resize a shared CQ or SRQ, or tear down one of its QPs, under traffic",
	.needs = RDT_CAP_VERBS | RDT_CAP_SRQ | RDT_CAP_STATE_QUERY,
	.completions = true,
	.sides = { "traffic", "change" },
	.variants = {
		[RESIZE_CQ] = { .name = "resize-cq", .needs = RDT_CAP_CQ_RESIZE },
		[RESIZE_SRQ] = { .name = "resize-srq", .needs = RDT_CAP_SRQ_RESIZE },
		[DESTROY_SRQ] = { .name = "destroy-srq" },
		[FLUSH_NEIGHBOUR] = { .name = "flush-neighbour" },
		[DESTROY_NEIGHBOUR] = { .name = "destroy-neighbour" },
	},
	.fixture = &rdt_rig_fixture,
	.round_size = sizeof(struct state),
	.setup = connect_pairs,
	.racers = { stream_on_both, change },
};
RDT_WORKLOAD(shared_queues);
