/* rxe0 and siw0, each on a dummy link of its own, and the memory shared with the host. */
#include <arpa/inet.h>
#include <errno.h>
#include <glob.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/init/init.h"

#define IVSHMEM_VENDOR 0x1af4
#define IVSHMEM_DEVICE 0x1110

struct device {
	const char *driver, *name, *link, *ipv4, *ipv6, *option;
};

static const struct device rxe = { "rxe",	"rxe0",	     "rxe0-net",
				   "192.0.2.1", "fd00:1::1", "CONFIG_RDMA_RXE" };
static const struct device siw = { "siw",	   "siw0",	"siw0-net",
				   "198.51.100.1", "fd00:2::1", "CONFIG_RDMA_SIW" };

/* Every request here is of a fixed size, far below this one's. */
struct request {
	struct nlmsghdr header;
	char body[240];
};

static void append(struct request *request, const void *data, size_t length)
{
	memcpy((char *)request + request->header.nlmsg_len, data, length);
	request->header.nlmsg_len += NLMSG_ALIGN(length);
}

static void append_attribute(struct request *request, int type, const void *data, size_t length)
{
	const struct nlattr attribute = { .nla_len = NLA_HDRLEN + length, .nla_type = type };

	append(request, &attribute, sizeof(attribute));
	append(request, data, length);
}

static void append_string(struct request *request, int type, const char *text)
{
	append_attribute(request, type, text, strlen(text) + 1);
}

static struct request new_request(int type, int flags)
{
	return (struct request){ .header = { .nlmsg_len = NLMSG_HDRLEN,
					     .nlmsg_type = type,
					     .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags } };
}

static int submit(int protocol, const struct request *request)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr answer;
	} reply;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
	int err;

	if (fd < 0)
		return -errno;
	if (send(fd, request, request->header.nlmsg_len, 0) < 0 ||
	    recv(fd, &reply, sizeof(reply), 0) < 0)
		err = -errno;
	else
		err = reply.answer.error;
	close(fd);
	return err;
}

/* Creates the link as a dummy unless it exists. */
static int link_up(const char *name)
{
	const struct ifinfomsg link = { .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	const struct {
		struct nlattr header;
		char name[8];
	} kind = { { sizeof(kind), IFLA_INFO_KIND }, "dummy" };
	struct request request = new_request(RTM_NEWLINK, NLM_F_CREATE);

	append(&request, &link, sizeof(link));
	append_string(&request, IFLA_IFNAME, name);
	if (!if_nametoindex(name))
		append_attribute(&request, IFLA_LINKINFO, &kind, sizeof(kind));
	return submit(NETLINK_ROUTE, &request);
}

static int address_add(const char *link, int family, const char *text)
{
	const struct ifaddrmsg address = { .ifa_family = family,
					   .ifa_prefixlen = family == AF_INET ? 24 : 64,
					   .ifa_flags = IFA_F_NODAD,
					   .ifa_index = if_nametoindex(link) };
	struct request request = new_request(RTM_NEWADDR, NLM_F_CREATE);
	struct in6_addr bytes;

	inet_pton(family, text, &bytes);
	append(&request, &address, sizeof(address));
	append_attribute(&request, IFA_LOCAL, &bytes,
			 family == AF_INET ? sizeof(struct in_addr) : sizeof(bytes));
	return submit(NETLINK_ROUTE, &request);
}

static int rdma_link_add(const struct device *device)
{
	struct request request =
		new_request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK), 0);

	append_string(&request, RDMA_NLDEV_ATTR_DEV_NAME, device->name);
	append_string(&request, RDMA_NLDEV_ATTR_LINK_TYPE, device->driver);
	append_string(&request, RDMA_NLDEV_ATTR_NDEV_NAME, device->link);
	return submit(NETLINK_RDMA, &request);
}

/* The addresses come first: a new device has their GIDs at once, but learns of later ones later. */
static void device_create(const struct device *device, char *why, size_t why_size)
{
	const char *option = "CONFIG_DUMMY";
	int err = link_up(device->link);

	if (!err) {
		option = "CONFIG_INET";
		err = address_add(device->link, AF_INET, device->ipv4);
	}
	if (!err) {
		option = "CONFIG_IPV6";
		err = address_add(device->link, AF_INET6, device->ipv6);
	}
	if (!err) {
		option = device->option;
		err = rdma_link_add(device);
	}
	if (err)
		snprintf(why, why_size, "cannot create %s: %s (the kernel needs %s)", device->name,
			 strerror(-err), option);
}

void rdt_devices_create(struct rdt_ready *ready)
{
	rdt_set("/proc/sys/net/ipv6/conf/default/accept_dad", "0");
	rdt_set("/proc/sys/net/ipv6/conf/default/router_solicitations", "0");
	errno = -link_up("lo");
	if (errno)
		rdt_die("cannot bring up the loopback link");
	device_create(&rxe, ready->why_no_rxe, sizeof(ready->why_no_rxe));
	device_create(&siw, ready->why_no_siw, sizeof(ready->why_no_siw));
}

static uint64_t pci_number(const char *device, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "%s/%s", device, name);
	return rdt_get_number(path);
}

static bool link_if_shared(const char *device)
{
	char path[96];

	if (pci_number(device, "vendor") != IVSHMEM_VENDOR ||
	    pci_number(device, "device") != IVSHMEM_DEVICE)
		return false;
	snprintf(path, sizeof(path), "%s/enable", device);
	if (!rdt_set(path, "1"))
		return false;
	snprintf(path, sizeof(path), "%s/resource2", device);
	return symlink(path, RDT_GUEST_SHARED_FILE) == 0;
}

/* The host has only just plugged the device in, and not every kernel notices by itself. */
void rdt_shared_file_link(void)
{
	bool linked = false;
	glob_t devices;

	if (!rdt_set("/sys/bus/pci/rescan", "1") ||
	    glob("/sys/bus/pci/devices/*", 0, NULL, &devices))
		rdt_die("cannot scan the PCI bus");
	errno = ENODEV;
	for (size_t i = 0; i < devices.gl_pathc && !linked; i++)
		linked = link_if_shared(devices.gl_pathv[i]);
	if (!linked)
		rdt_die("cannot reach the memory that the host shares");
	globfree(&devices);
}
