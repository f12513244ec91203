#include "workloads/verbs/kit/cm.h"

struct rdt_cm_id *rdt_cm_client(struct rdt_cm_scene *scene, const struct rdt_cm_place *place,
				const union rdt_address *destination)
{
	struct rdt_cm_id *client = rdt_cm_create(scene, place);

	if (!client || rdt_cm_resolve_addr(client, destination, RDT_CM_RESOLVE_MS) ||
	    rdt_cm_await(client, RDT_RAW_ADDR_RESULT) != RDT_RAW(ADDR_RESOLVED) ||
	    rdt_cm_resolve_route(client) ||
	    rdt_cm_await(client, RDT_RAW_ROUTE_RESULT) != RDT_RAW(ROUTE_RESOLVED))
		return NULL;
	return place->datagram || !rdt_cm_create_qp(client) ? client : NULL;
}

struct rdt_cm_id *rdt_cm_await_child(struct rdt_cm_id *listener)
{
	struct rdt_cm_id *child;

	rdt_cm_await_briefly(listener, RDT_RAW(CONNECT_REQUEST));
	child = atomic_load_explicit(&listener->child, memory_order_acquire);
	if (!child || child->raw->ps == RDMA_PS_UDP)
		return child;
	return rdt_cm_create_qp(child) ? NULL : child;
}

static int establish(struct rdt_cm_pair *pair)
{
	int err = rdt_cm_post_receives(pair->child);

	if (!err)
		err = rdt_cm_accept(pair->child);
	if (err)
		return err;
	if (!(rdt_cm_await_briefly(pair->client, RDT_RAW_CONNECT_RESULT) & RDT_RAW_ACCEPTED) ||
	    rdt_cm_establish(pair->client) ||
	    !(rdt_cm_await_briefly(pair->child, RDT_RAW_CONNECT_RESULT) & RDT_RAW_ACCEPTED))
		return -ENOTCONN;
	return 0;
}

int rdt_cm_pair_open(struct rdt_cm_scene *scene, const struct rdt_cm_place *passive,
		     const struct rdt_cm_place *active, enum rdt_cm_progress goal,
		     struct rdt_cm_pair *pair)
{
	int err;

	pair->listener = rdt_cm_listen(scene, passive, RDT_CM_BACKLOG);
	if (!pair->listener)
		return -EADDRNOTAVAIL;
	pair->client = rdt_cm_client(scene, active, &pair->listener->address);
	if (!pair->client)
		return -EHOSTUNREACH;
	if (goal == RDT_CM_ROUTED)
		return 0;
	err = goal == RDT_CM_CONNECTED ? rdt_cm_post_receives(pair->client) : 0;
	if (!err)
		err = rdt_cm_connect(pair->client);
	if (err)
		return err;
	pair->child = rdt_cm_await_child(pair->listener);
	if (!pair->child)
		return -ETIMEDOUT;
	return goal == RDT_CM_CONNECTED ? establish(pair) : 0;
}

int rdt_cm_pair_draw(struct rdt_round *round, bool datagram, enum rdt_cm_progress goal,
		     struct rdt_cm_pair *pair)
{
	struct rdt_cm_scene *scene = rdt_cm_scene_of(round);
	struct rdt_cm_place passive = rdt_cm_place(scene, &round->random);
	struct rdt_cm_place active;

	passive.datagram = datagram;
	active = passive;
	active.channel = rdt_cm_shared_channel(scene, &round->random);
	return rdt_cm_pair_open(scene, &passive, &active, goal, pair);
}
