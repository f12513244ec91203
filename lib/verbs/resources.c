#include "lib/verbs/resources.h"

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The kernel fits a dump's messages to the reader's buffer. */
#define MESSAGE_BYTES 16384
#define PAUSE_NS 20000000
#define PAUSES 250

static const struct {
	const char *name;
	int command;
	int list;
} kinds[RDT_RESOURCE_KINDS] = {
	{ "kernel cm id", RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID },
	{ "kernel QP", RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP },
	{ "kernel SRQ", RDMA_NLDEV_CMD_RES_SRQ_GET, RDMA_NLDEV_ATTR_RES_SRQ },
	{ "kernel CQ", RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_ATTR_RES_CQ },
	{ "kernel memory region", RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR },
	{ "kernel protection domain", RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD },
};

struct census {
	struct mnl_socket *socket;
	const char *device;
	bool found;
	uint32_t device_index;
	int kind;
	struct rdt_resources *resources;
};

static const struct nlattr *find(const void *attributes, size_t length, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload(attributes, length) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

static const struct nlattr *find_in_message(const struct nlmsghdr *message, int type)
{
	return find(mnl_nlmsg_get_payload(message), mnl_nlmsg_get_payload_len(message), type);
}

static const struct nlattr *find_in_nest(const struct nlattr *nest, int type)
{
	return find(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type);
}

static int note_device(const struct nlmsghdr *message, void *argument)
{
	const struct nlattr *name = find_in_message(message, RDMA_NLDEV_ATTR_DEV_NAME);
	const struct nlattr *index = find_in_message(message, RDMA_NLDEV_ATTR_DEV_INDEX);
	struct census *census = argument;

	if (name && index && !strcmp(mnl_attr_get_str(name), census->device)) {
		census->found = true;
		census->device_index = mnl_attr_get_u32(index);
	}
	return MNL_CB_OK;
}

static int note_objects(const struct nlmsghdr *message, void *argument)
{
	struct census *census = argument;
	const struct nlattr *list = find_in_message(message, kinds[census->kind].list);
	const struct nlattr *entry;

	if (!list)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(entry, list) {
		const struct nlattr *thread = find_in_nest(entry, RDMA_NLDEV_ATTR_RES_PID);

		if (find_in_nest(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME))
			continue;
		if (!thread)
			census->resources->orphans[census->kind]++;
		else if (!tgkill(getpid(), (pid_t)mnl_attr_get_u32(thread), 0))
			census->resources->ours[census->kind]++;
		else
			census->resources->shared = true;
	}
	return MNL_CB_OK;
}

static bool dump(struct census *census, int command, mnl_cb_t note)
{
	_Alignas(struct nlmsghdr) char buffer[MESSAGE_BYTES];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int state = MNL_CB_OK;

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	if (census->found)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, census->device_index);
	if (mnl_socket_sendto(census->socket, request, request->nlmsg_len) < 0)
		return false;
	while (state == MNL_CB_OK) {
		ssize_t length = mnl_socket_recvfrom(census->socket, buffer, sizeof(buffer));

		if (length <= 0)
			return false;
		state = mnl_cb_run(buffer, (size_t)length, 0, 0, note, census);
	}
	return state == MNL_CB_STOP;
}

void rdt_resources_count(const char *device, struct rdt_resources *resources)
{
	struct census census = {
		.socket = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC),
		.device = device,
		.resources = resources,
	};

	*resources = (struct rdt_resources){ 0 };
	if (!census.socket)
		return;
	resources->known = dump(&census, RDMA_NLDEV_CMD_GET, note_device) && census.found;
	for (; resources->known && census.kind < RDT_RESOURCE_KINDS; census.kind++)
		resources->known = dump(&census, kinds[census.kind].command, note_objects);
	mnl_socket_close(census.socket);
}

static const char *first_excess(const struct rdt_resources *before, const struct rdt_resources *now)
{
	bool alone = !before->shared && !now->shared;

	for (int kind = 0; before->known && now->known && kind < RDT_RESOURCE_KINDS; kind++) {
		if (now->ours[kind] + (alone ? now->orphans[kind] : 0) >
		    before->ours[kind] + (alone ? before->orphans[kind] : 0))
			return kinds[kind].name;
	}
	return NULL;
}

const char *rdt_resources_await(const char *device, const struct rdt_resources *before)
{
	static const struct timespec pause = { .tv_nsec = PAUSE_NS };
	struct rdt_resources now;

	for (int pauses = 0;; pauses++) {
		const char *excess;

		rdt_resources_count(device, &now);
		excess = first_excess(before, &now);
		if (!excess || pauses == PAUSES)
			return excess;
		nanosleep(&pause, NULL);
	}
}
