#include "workloads/verbs/kit/lab.h"

#include "lib/verbs/netlink.h"
#include "workloads/verbs/kit/link.h"

#define LOOPBACK "lo"
/* 10.99.0.0/24: the ends are hosts 1 and 2. */
#define NETWORK 0x0a630000
#define SILENT_HOST 9
#define RESCAN_NS (10 * RDT_MS)
#define RECOVERY_NS (2 * RDT_SECOND)

static const char *const links[RDT_LAB_ENDS] = { "near0-net", "far0-net" };
static const char *const devices[RDT_LAB_ENDS] = { "near0", "far0" };

static uint8_t host_of(enum rdt_lab_end end)
{
	return (uint8_t)(1 + end);
}

static struct in_addr address_of(enum rdt_lab_end end)
{
	return (struct in_addr){ htonl(NETWORK + host_of(end)) };
}

union rdt_address rdt_lab_silent_address(void)
{
	return (union rdt_address){ .v4 = { .sin_family = AF_INET,
					    .sin_addr = { htonl(NETWORK + SILENT_HOST) } } };
}

/* A worker that died may have left its lab, which is then taken over. */
static int unless_there(int err)
{
	return err == -EEXIST ? 0 : err;
}

static int add_device(const struct rdt_lab *lab, enum rdt_lab_end end)
{
	struct rdt_netlink netlink;
	struct nlmsghdr *request = rdt_netlink_begin(
		&netlink, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK), 0);

	if (rdt_netlink_device_index(devices[end]) >= 0)
		return 0;
	mnl_attr_put_strz(request, RDMA_NLDEV_ATTR_DEV_NAME, devices[end]);
	mnl_attr_put_strz(request, RDMA_NLDEV_ATTR_LINK_TYPE, lab->iwarp ? "siw" : "rxe");
	mnl_attr_put_strz(request, RDMA_NLDEV_ATTR_NDEV_NAME, links[end]);
	return RDT_CALL(0, "add-device", rdt_netlink_talk(&netlink, NETLINK_RDMA, NULL, NULL));
}

int rdt_lab_remove_device(enum rdt_lab_end end)
{
	struct rdt_netlink netlink;
	struct nlmsghdr *request = rdt_netlink_begin(
		&netlink, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_DELLINK), 0);
	int index = rdt_netlink_device_index(devices[end]);

	if (index < 0)
		return index;
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, (uint32_t)index);
	return RDT_CALL(0, "remove-device", rdt_netlink_talk(&netlink, NETLINK_RDMA, NULL, NULL));
}

/* librdmacm closes a device only when it lists the devices and finds that one missing. */
static void rescan(void)
{
	struct ibv_context **list = rdma_get_devices(NULL);

	if (list)
		rdma_free_devices(list);
}

void rdt_lab_release_device(struct rdt_lab *lab, enum rdt_lab_end end, _Atomic bool *removed)
{
	rdt_device_close(&lab->devices[end]);
	while (!rdt_load(removed)) {
		rescan();
		rdt_delay(RESCAN_NS);
	}
	rescan();
}

int rdt_lab_impair(const struct rdt_lab *lab, unsigned int loss_percent, uint64_t delay_ns)
{
	int err = 0;

	if (lab->iwarp)
		return rdt_link_impair(LOOPBACK, loss_percent, delay_ns);
	for (int end = 0; end < RDT_LAB_ENDS && !err; end++)
		err = rdt_link_impair(links[end], loss_percent, delay_ns);
	return err;
}

int rdt_lab_link_down(void)
{
	return RDT_CALL(0, "link-down", rdt_link_set_up(links[RDT_LAB_FAR], false));
}

int rdt_lab_remove_address(void)
{
	return RDT_CALL(0, "remove-address",
			rdt_link_set_address(links[RDT_LAB_FAR], address_of(RDT_LAB_FAR), false));
}

int rdt_lab_move_neighbour(void)
{
	return RDT_CALL(
		0, "move-neighbour",
		rdt_link_set_neighbour(links[RDT_LAB_NEAR], address_of(RDT_LAB_FAR), SILENT_HOST));
}

/* The kernel brings a port up, and gives it back its GIDs, from work queues. */
static int await_port(const struct rdt_device *device)
{
	for (uint64_t waited_ns = 0; waited_ns < rdt_slowed_ns(RECOVERY_NS);
	     waited_ns += RESCAN_NS) {
		struct ibv_port_attr port;
		union ibv_gid gid;

		if (!ibv_query_port(device->context, device->port, &port) &&
		    port.state == IBV_PORT_ACTIVE &&
		    (device->iwarp || rdt_device_find_gid(device, &device->ipv4, &gid) >= 0))
			return 0;
		rdt_delay(RESCAN_NS);
	}
	return -ENETDOWN;
}

int rdt_lab_repair(struct rdt_lab *lab)
{
	char why[160];
	int err = 0;

	for (int end = 0; end < RDT_LAB_ENDS && !err; end++) {
		err = rdt_link_set_up(links[end], true);
		if (!err)
			err = unless_there(rdt_link_set_address(links[end], address_of(end), true));
	}
	/* ARP over veth is so quick that a resolution misses the answer and sits out its timeout.
	 */
	for (int end = 0; end < RDT_LAB_ENDS && !err; end++)
		err = rdt_link_set_neighbour(links[!end], address_of(end), host_of(end));
	for (int end = 0; end < RDT_LAB_ENDS && !err; end++) {
		if (lab->devices[end].pd)
			continue;
		err = add_device(lab, end);
		if (!err)
			err = rdt_device_open(&lab->devices[end], devices[end], why, sizeof(why));
	}
	for (int end = 0; end < RDT_LAB_ENDS && !err; end++)
		err = await_port(&lab->devices[end]);
	return err;
}

struct rdt_cm_place rdt_lab_place(struct rdt_round *round, enum rdt_lab_end end)
{
	struct rdt_lab *lab = round->batch->state;

	return (struct rdt_cm_place){
		.device = &lab->devices[end],
		.address = lab->devices[end].ipv4,
		.channel = rdt_cm_shared_channel(rdt_cm_scene_of(round), &round->random),
	};
}

int rdt_lab_pair_open(struct rdt_round *round, enum rdt_cm_progress goal, struct rdt_cm_pair *pair)
{
	int err = rdt_lab_repair(round->batch->state);
	struct rdt_cm_place far = rdt_lab_place(round, RDT_LAB_FAR);
	struct rdt_cm_place near = rdt_lab_place(round, RDT_LAB_NEAR);

	return err ? err : rdt_cm_pair_open(rdt_cm_scene_of(round), &far, &near, goal, pair);
}

int rdt_lab_open(struct rdt_batch *batch)
{
	struct rdt_lab *lab = batch->state;
	int err = unless_there(rdt_link_add_veth(links[RDT_LAB_NEAR], links[RDT_LAB_FAR]));

	lab->iwarp = batch->caps & RDT_CAP_IWARP;
	for (int end = 0; end < RDT_LAB_ENDS && !err; end++) {
		err = rdt_link_set_station(links[end], host_of(end));
		if (!err)
			err = rdt_link_accept_local(links[end]);
	}
	if (!err)
		err = rdt_lab_repair(lab);
	if (err)
		rdt_lab_close(batch);
	return err;
}

static void *remove_devices(void *removed)
{
	pthread_setname_np(pthread_self(), "remover");
	for (int end = 0; end < RDT_LAB_ENDS; end++)
		rdt_lab_remove_device(end);
	rdt_store((_Atomic bool *)removed, true);
	return NULL;
}

void rdt_lab_discard_devices(struct rdt_lab *lab)
{
	_Atomic bool removed = false;
	pthread_t remover;

	rdt_device_close(&lab->devices[RDT_LAB_NEAR]);
	rdt_device_close(&lab->devices[RDT_LAB_FAR]);
	if (pthread_create(&remover, NULL, remove_devices, (void *)&removed))
		return;
	rdt_lab_release_device(lab, RDT_LAB_FAR, &removed);
	pthread_join(remover, NULL);
}

void rdt_lab_close(struct rdt_batch *batch)
{
	rdt_link_remove_impairment(LOOPBACK);
	rdt_lab_discard_devices(batch->state);
	RDT_CALL(0, "delete-link", rdt_link_delete(links[RDT_LAB_NEAR]));
}
