/* Event channels. A callback spans rdma_get_cm_event() to rdma_ack_cm_event(). */
#include "lib/verbs/events.h"

#include "lib/verbs/backend.h"
#include "lib/verbs/qp.h"

enum rdt_cm_event_type rdt_cm_event_type_of(enum rdma_cm_event_type type)
{
	switch (type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return RDT_CM_ADDR_RESOLVED;
	case RDMA_CM_EVENT_ADDR_ERROR:
		return RDT_CM_ADDR_ERROR;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return RDT_CM_ROUTE_RESOLVED;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return RDT_CM_ROUTE_ERROR;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return RDT_CM_CONNECT_REQUEST;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		return RDT_CM_ESTABLISHED;
	case RDMA_CM_EVENT_REJECTED:
		return RDT_CM_REJECTED;
	case RDMA_CM_EVENT_UNREACHABLE:
		return RDT_CM_UNREACHABLE;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		return RDT_CM_CONNECT_ERROR;
	case RDMA_CM_EVENT_DISCONNECTED:
		return RDT_CM_DISCONNECTED;
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return RDT_CM_TIMEWAIT_EXIT;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return RDT_CM_DEVICE_REMOVAL;
	default:
		return RDT_CM_OTHER;
	}
}

static rdt_cookie cookie_of(struct rdt_verbs *verbs, struct rdma_cm_id *id)
{
	/* Atomic because accept gives a child its cookie on another thread. */
	rdt_cookie cookie = (uintptr_t)__atomic_load_n(&id->context, __ATOMIC_RELAXED);

	rdt_verbs_observe(verbs, cookie);
	return cookie;
}

static void deliver_request(struct rdt_event_channel *channel, const struct rdma_cm_event *raw)
{
	struct rdt_verbs *verbs = channel->verbs;
	struct rdt_cm_event event = {
		.type = RDT_CM_CONNECT_REQUEST,
		.status = raw->status,
		.endpoint = cookie_of(verbs, raw->listen_id),
		.tag = rdt_request_tag(raw),
	};

	/* Without memory the request is refused unseen, as librdmacm itself would refuse it. */
	if (rdt_verbs_adopt(channel, raw->id, &event.child))
		return;
	if (verbs->callbacks.cm_event(&event))
		rdt_verbs_destroy(&verbs->stack, event.child);
}

static void deliver(struct rdt_verbs *verbs, const struct rdma_cm_event *raw)
{
	struct rdt_cm_event event = {
		.type = rdt_cm_event_type_of(raw->event),
		.status = raw->status,
		.endpoint = cookie_of(verbs, raw->id),
	};

	/* librdmacm does the same for a QP that is kept inside its id. */
	if (raw->event == RDMA_CM_EVENT_CONNECT_RESPONSE) {
		event.status = rdt_verbs_establish(verbs, raw->id);
		if (event.status)
			event.type = RDT_CM_CONNECT_ERROR;
	}
	verbs->callbacks.cm_event(&event);
}

static void serve(void *argument)
{
	struct rdt_event_channel *channel = argument;
	struct rdma_cm_event *raw;
	int failed;

	pthread_mutex_lock(&channel->fetch_lock);
	failed = rdma_get_cm_event(channel->channel, &raw);
	pthread_mutex_unlock(&channel->fetch_lock);
	if (failed)
		return;
	if (raw->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		deliver_request(channel, raw);
	else
		deliver(channel->verbs, raw);
	rdma_ack_cm_event(raw);
}

int rdt_event_channel_open(struct rdt_verbs *verbs, unsigned int number)
{
	struct rdt_event_channel *channel = &verbs->event_channels[number];

	channel->verbs = verbs;
	channel->channel = rdma_create_event_channel();
	if (!channel->channel)
		return rdt_last_error();
	pthread_mutex_init(&channel->fetch_lock, NULL);
	return rdt_reader_start(&channel->reader, "cm-events", number, channel->channel->fd, serve,
				channel);
}

void rdt_event_channel_close(struct rdt_event_channel *channel)
{
	if (!channel->channel)
		return;
	rdt_reader_stop(&channel->reader);
	rdma_destroy_event_channel(channel->channel);
	pthread_mutex_destroy(&channel->fetch_lock);
}
