#include "workloads/verbs/kit/memory.h"

#include <string.h>

#include "lib/oracle/violation.h"
#include "workloads/verbs/kit/traffic.h"

#define REUSED_BYTE 0xa5

rdt_token rdt_memory_bind(struct rdt_rig_qp *qp, struct rdt_piece *window, struct rdt_piece *region,
			  uint32_t *rkey)
{
	struct rdt_order order = { .operation = RDT_OP_BIND, .window = window, .region = region };
	rdt_token work;

	if (!rdt_piece_pin(window))
		return 0;
	order.rkey = ibv_inc_rkey(window->mw->rkey);
	work = rdt_traffic_post(qp, order);
	/* The library picks a type 1 window's key, and the consumer a type 2 window's. */
	if (work && window->mw->type == IBV_MW_TYPE_2)
		window->mw->rkey = order.rkey;
	*rkey = window->mw->rkey;
	rdt_piece_unpin(window);
	return work;
}

struct rdt_piece *rdt_rig_bound_mw(struct rdt_rig *rig, enum ibv_mw_type type,
				   struct rdt_piece *region)
{
	struct rdt_piece *window = rdt_rig_mw(rig, NULL, type);
	uint32_t rkey = 0;

	if (!window)
		return NULL;
	if (!rdt_traffic_succeeds(rig,
				  rdt_memory_bind(rig->requester->peer, window, region, &rkey)))
		rig->err = -ETIMEDOUT;
	rdt_store(&rig->requester->rkey, rkey);
	return rig->err ? NULL : window;
}

bool rdt_memory_invalidate(struct rdt_rig *rig, enum rdt_operation operation)
{
	struct rdt_order order = { .operation = operation,
				   .rkey = rdt_load(&rig->requester->rkey) };
	struct rdt_rig_qp *qp =
		operation == RDT_OP_INVALIDATE ? rig->requester->peer : rig->requester;

	return rdt_traffic_succeeds(rig, rdt_traffic_post(qp, order));
}

void rdt_memory_reuse(struct rdt_rig *rig)
{
	memset(rig->station->memory->target.writable, REUSED_BYTE, RDT_LONGEST_MESSAGE);
}

void rdt_memory_audit(struct rdt_rig *rig, const struct rdt_piece *revoked)
{
	const uint8_t *bytes = rig->station->memory->target.writable;

	if (bytes[0] != REUSED_BYTE || memcmp(bytes, bytes + 1, RDT_LONGEST_MESSAGE - 1) != 0)
		rdt_violation(RDT_CALLBACK_AFTER_DESTROY, revoked->party.token, "remote-write",
			      "a WRITE through its key changed the memory after destroy had "
			      "returned. By then the consumer may have put it to another use.");
}
