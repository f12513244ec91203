#include "lib/verbs/abilities.h"

#include <string.h>

/* Some verbs have no flag in the device's attributes, so they are tried. Each returns an errno. */

static int try_cq_resize(const struct rdt_device *device, struct ibv_cq *cq)
{
	(void)device;
	return rdt_verb_result(ibv_resize_cq(cq, 2 * cq->cqe));
}

static int try_extended_cq(const struct rdt_device *device, struct ibv_cq *cq)
{
	struct ibv_cq_init_attr_ex attributes = { .cqe = (uint32_t)cq->cqe,
						  .wc_flags = IBV_WC_EX_WITH_BYTE_LEN };
	struct ibv_cq_ex *extended = ibv_create_cq_ex(device->context, &attributes);

	if (!extended)
		return rdt_last_error();
	ibv_destroy_cq(ibv_cq_ex_to_cq(extended));
	return 0;
}

static int try_extended_qp(const struct rdt_device *device, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex attributes = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = device->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};
	struct ibv_qp *qp = ibv_create_qp_ex(device->context, &attributes);

	if (!qp)
		return rdt_last_error();
	ibv_destroy_qp(qp);
	return 0;
}

static int try_rereg(const struct rdt_device *device, struct ibv_cq *cq)
{
	uint64_t memory = 0;
	struct ibv_mr *mr = ibv_reg_mr(device->pd, &memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
	int err = 0;

	(void)cq;
	if (!mr)
		return rdt_last_error();
	if (ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ))
		err = rdt_last_error();
	ibv_dereg_mr(mr);
	return err;
}

static int try_state_query(const struct rdt_device *device, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr initial = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
	};
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_INIT, .port_num = device->port };
	int to_init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	struct ibv_qp *qp = ibv_create_qp(device->pd, &initial);
	int err;

	if (!qp)
		return rdt_last_error();
	err = rdt_verb_result(
		ibv_modify_qp(qp, &attributes, device->iwarp ? IBV_QP_STATE : to_init));
	if (!err)
		err = rdt_verb_result(ibv_query_qp(qp, &attributes, IBV_QP_STATE, &initial));
	ibv_destroy_qp(qp);
	return err || attributes.qp_state == IBV_QPS_INIT ? err : -EOPNOTSUPP;
}

static const struct {
	unsigned int cap;
	int (*attempt)(const struct rdt_device *device, struct ibv_cq *cq);
} trials[] = {
	{ RDT_CAP_CQ_RESIZE, try_cq_resize },	  { RDT_CAP_EXTENDED_CQ, try_extended_cq },
	{ RDT_CAP_EXTENDED_QP, try_extended_qp }, { RDT_CAP_REREG, try_rereg },
	{ RDT_CAP_STATE_QUERY, try_state_query },
};

static unsigned int declared_abilities(const struct rdt_device *device)
{
	const struct ibv_device_attr *attributes = &device->attributes;
	unsigned int type_2 = IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	unsigned int caps = 0;

	if (!device->iwarp)
		caps |= RDT_CAP_QP_STATES | (attributes->max_ah ? RDT_CAP_DATAGRAMS : 0);
	if (attributes->max_srq)
		caps |= RDT_CAP_SRQ;
	if (attributes->max_srq && attributes->device_cap_flags & IBV_DEVICE_SRQ_RESIZE)
		caps |= RDT_CAP_SRQ_RESIZE;
	if (attributes->max_mw && attributes->device_cap_flags & type_2)
		caps |= RDT_CAP_WINDOWS;
	return caps;
}

/* A shortage of memory says nothing about the device. Returns false if it left a doubt. */
static bool add_tried_abilities(const struct rdt_device *device, unsigned int *caps)
{
	struct ibv_cq *cq = ibv_create_cq(device->context, 4, NULL, NULL, 0);
	bool certain = cq;

	for (size_t at = 0; cq && at < sizeof(trials) / sizeof(trials[0]); at++) {
		int err = trials[at].attempt(device, cq);

		*caps |= err ? 0 : trials[at].cap;
		certain &= err != -ENOMEM;
	}
	if (cq)
		ibv_destroy_cq(cq);
	return certain;
}

unsigned int rdt_device_abilities(const struct rdt_device *device)
{
	static char asked[sizeof(device->name)];
	static unsigned int caps;

	if (!strcmp(asked, device->name))
		return caps;
	asked[0] = '\0';
	caps = declared_abilities(device);
	if (add_tried_abilities(device, &caps))
		memcpy(asked, device->name, sizeof(asked));
	return caps;
}
