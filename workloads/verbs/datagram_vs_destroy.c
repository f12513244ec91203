/*
 * Destroy a UD QP or its address handle under a stream of datagrams, and attach QPs to a
 * multicast group as others leave it. Nothing is sent to the group.
 */
#include "workloads/verbs/kit/verbs.h"

enum {
	ADDRESS_HANDLE,
	SENDER,
	RECEIVER,
	/* With the receiver in a group, from here on. */
	ATTACHED,
	LAST_MEMBER
};

#define GROUP_LID 0xc001
#define DETACH_TRIES 16

struct state {
	union ibv_gid group;
	/* Of the sender and the receiver. */
	bool attached[2];
};

static struct rdt_piece *member(const struct rdt_round *round, bool receiver)
{
	struct rdt_rig_qp *sender = rdt_rig_of(round)->requester;

	return receiver ? &sender->peer->piece : &sender->piece;
}

static int attach(struct rdt_round *round, bool receiver)
{
	struct rdt_piece *qp = member(round, receiver);
	struct state *state = round->state;
	int err = RDT_PIECE_CALL(qp, "attach_mcast",
				 ibv_attach_mcast(qp->qp, &state->group, GROUP_LID));

	state->attached[receiver] = !err;
	return err;
}

static void detach(struct rdt_round *round, bool receiver)
{
	struct state *state = round->state;

	for (int tries = 0; state->attached[receiver] && tries < DETACH_TRIES; tries++) {
		struct rdt_piece *qp = member(round, receiver);

		state->attached[receiver] = RDT_PIECE_CALL(
			qp, "detach_mcast", ibv_detach_mcast(qp->qp, &state->group, GROUP_LID));
	}
}

static int build(struct rdt_round *round)
{
	struct rdt_rig *rig = rdt_rig_of(round);
	struct state *state = round->state;

	/* Interface-local, and the crew's own, so that its last member really is the last. */
	state->group = (union ibv_gid){ .raw = { 0xff, 0x11, [14] = 1, (uint8_t)round->crew } };
	rdt_rig_pair(rig, (struct rdt_pair_plan){ .type = IBV_QPT_UD });
	if (rdt_rig_prime(rig) || round->variant < ATTACHED)
		return rig->err;
	return attach(round, true);
}

static void send_or_join(struct rdt_racer *racer)
{
	if (racer->round->variant == LAST_MEMBER)
		attach(racer->round, false);
	else
		rdt_rig_stream(racer);
}

static void destroy_or_leave(struct rdt_racer *racer)
{
	struct rdt_round *round = racer->round;

	if (round->variant == ADDRESS_HANDLE)
		rdt_piece_destroy(rdt_rig_of(round)->requester->ah);
	else if (round->variant == ATTACHED)
		rdt_piece_destroy_in_vain(member(round, true));
	else if (round->variant == LAST_MEMBER)
		detach(round, true);
	else
		rdt_piece_destroy(member(round, round->variant == RECEIVER));
}

static void leave_group(struct rdt_round *round)
{
	detach(round, false);
	detach(round, true);
}

static const struct rdt_workload datagram_vs_destroy = {
	.name = "datagram-vs-destroy",
	.summary = "Destroy a UD QP, its address handle or its group under datagrams",
	.needs = RDT_CAP_VERBS | RDT_CAP_DATAGRAMS,
	.completions = true,
	.sides = { "datagrams", "destroy" },
	.variants = {
		[ADDRESS_HANDLE] = { .name = "address-handle" },
		[SENDER] = { .name = "sender" },
		[RECEIVER] = { .name = "receiver" },
		[ATTACHED] = { .name = "attached" },
		[LAST_MEMBER] = { .name = "last-member" },
	},
	.fixture = &rdt_rig_fixture,
	.round_size = sizeof(struct state),
	.setup = build,
	.racers = { send_or_join, destroy_or_leave },
	.teardown = leave_group,
};
RDT_WORKLOAD(datagram_vs_destroy);
