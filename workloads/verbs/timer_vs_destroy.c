/*
 * Tear a QP down as its retransmit or RNR timer fires. The timers are as short as they go, and
 * the teardown is aimed at the last expiry, which fails the send.
 */
#include "workloads/verbs/kit/verbs.h"

enum {
	RETRY_DESTROY,
	RETRY_FLUSH,
	RETRY_RESET,
	RNR_DESTROY,
	RNR_FLUSH,
	RNR_RESET
};

/* With no receives the responder says "not ready"; after a reset it says nothing. */
static int connect_to_deaf_peer(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);
	bool rnr = round->variant >= RNR_DESTROY;
	uint8_t retries = (uint8_t)rdt_draw_count(&round->random, 2);
	struct rdt_timers timers = { rnr ? 12 : 1, retries, 1, retries };
	struct rdt_rig_qp *requester =
		rdt_rig_pair(rig, (struct rdt_pair_plan){ .timers = &timers });

	rdt_rig_disturb(rig);
	rig->burst = rdt_draw_count(&round->random, 3);
	if (rnr)
		rig->operations = RDT_OP(SEND);
	else if (requester)
		rdt_rig_check(rig, rdt_wire_reset(requester->peer));
	return rig->err;
}

static void tear_down(struct rdt_racer *racer)
{
	struct rdt_rig_qp *requester = rdt_rig_of(racer->round)->requester;

	switch (racer->round->variant % RNR_DESTROY) {
	case RETRY_DESTROY:
		rdt_piece_destroy(&requester->piece);
		break;
	case RETRY_FLUSH:
		rdt_wire_flush(requester);
		break;
	default:
		rdt_wire_reset(requester);
	}
}

static const struct rdt_workload timer_vs_destroy = {
	.name = "timer-vs-destroy",
	.summary = "Tear a QP down as its retransmit or RNR timer fires",
	.needs = RDT_CAP_VERBS | RDT_CAP_QP_STATES,
	.completions = true,
	.sides = { "timer", "teardown" },
	.variants = {
		[RETRY_DESTROY] = { .name = "retry-destroy" },
		[RETRY_FLUSH] = { .name = "retry-flush" },
		[RETRY_RESET] = { .name = "retry-reset" },
		[RNR_DESTROY] = { .name = "rnr-destroy" },
		[RNR_FLUSH] = { .name = "rnr-flush" },
		[RNR_RESET] = { .name = "rnr-reset" },
	},
	.fixture = &rdt_rig_fixture,
	.setup = connect_to_deaf_peer,
	.racers = { rdt_rig_stream, tear_down },
};
RDT_WORKLOAD(timer_vs_destroy);
