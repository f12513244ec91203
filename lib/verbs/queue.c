/*
 * Completion queues. A notified queue's callbacks run between ibv_get_cq_event() and
 * ibv_ack_cq_events(), and only that unacknowledged event holds its destroy back.
 */
#include <stdlib.h>

#include "lib/relaxed.h"
#include "lib/verbs/backend.h"
#include "lib/verbs/qp.h"

#define BATCH 16

/* Completions taken from a queue. Delivering them needs nothing of the queue's. */
struct harvest {
	rdt_cookie queue;
	int count;
	struct ibv_wc entries[BATCH];
};

static void reap(const struct rdt_verbs_queue *queue, struct harvest *harvest)
{
	harvest->queue = queue->cookie;
	harvest->count = ibv_poll_cq(queue->cq, BATCH, harvest->entries);
}

static void deliver(struct rdt_verbs *verbs, const struct harvest *harvest)
{
	for (int i = 0; i < harvest->count; i++) {
		const struct ibv_wc *entry = &harvest->entries[i];
		struct rdt_completion completion = { .queue = harvest->queue,
						     .work = entry->wr_id };

		rdt_verbs_observe(verbs, completion.work);
		completion.status = rdt_completion_status(entry);
		if (!completion.status && entry->opcode & IBV_WC_RECV)
			completion.payload = rdt_inbox_take(verbs->inbox, completion.work);
		verbs->callbacks.completion(&completion);
	}
}

/*
 * Arming and polling are calls, so they pass the gate; siw's provider unmaps the ring before it
 * waits for the acknowledgement. The callbacks run outside it.
 */
static void drain(struct rdt_verbs *verbs, rdt_handle handle)
{
	struct harvest harvest;
	bool armed = false;

	do {
		struct rdt_verbs_queue *queue = rdt_table_enter(&verbs->queues, handle);

		if (!queue)
			return;
		if (!armed)
			armed = !ibv_req_notify_cq(queue->cq, 0);
		reap(queue, &harvest);
		rdt_table_leave(&verbs->queues, handle);
		deliver(verbs, &harvest);
	} while (harvest.count == BATCH || !armed);
}

static void serve(void *argument)
{
	struct rdt_completion_channel *channel = argument;
	struct ibv_cq *cq;
	void *context;
	int failed;

	pthread_mutex_lock(&channel->fetch_lock);
	failed = ibv_get_cq_event(channel->channel, &cq, &context);
	pthread_mutex_unlock(&channel->fetch_lock);
	if (failed)
		return;
	drain(channel->verbs, (uintptr_t)context);
	ibv_ack_cq_events(cq, 1);
}

int rdt_completion_channel_open(struct rdt_verbs *verbs, unsigned int number)
{
	struct rdt_completion_channel *channel = &verbs->completion_channels[number];

	channel->verbs = verbs;
	channel->channel = ibv_create_comp_channel(verbs->device.context);
	if (!channel->channel)
		return rdt_last_error();
	pthread_mutex_init(&channel->fetch_lock, NULL);
	return rdt_reader_start(&channel->reader, "cq-events", number, channel->channel->fd, serve,
				channel);
}

void rdt_completion_channel_close(struct rdt_completion_channel *channel)
{
	if (!channel->channel)
		return;
	rdt_reader_stop(&channel->reader);
	ibv_destroy_comp_channel(channel->channel);
	pthread_mutex_destroy(&channel->fetch_lock);
}

static struct rdt_completion_channel *next_channel(struct rdt_verbs *verbs)
{
	return &verbs->completion_channels[rdt_add(&verbs->next_completion_channel, 1) %
					   RDT_VERBS_CHANNELS];
}

static int start_notifying(struct rdt_completion_channel *channel, struct ibv_cq *cq,
			   rdt_handle handle)
{
	pthread_mutex_lock(&channel->fetch_lock);
	cq->cq_context = rdt_as_context(handle);
	pthread_mutex_unlock(&channel->fetch_lock);
	return rdt_verb_result(ibv_req_notify_cq(cq, 0));
}

int rdt_verbs_queue_create(struct rdt_stack *stack, rdt_cookie cookie, enum rdt_queue_mode mode,
			   unsigned int endpoints, rdt_handle *handle)
{
	struct rdt_verbs *verbs = rdt_verbs_of(stack);
	struct rdt_completion_channel *channel =
		mode == RDT_QUEUE_NOTIFIED ? next_channel(verbs) : NULL;
	struct rdt_verbs_queue *queue;
	int err;

	if (!endpoints || endpoints > RDT_QUEUE_MAX_ENDPOINTS)
		return -EINVAL;
	queue = malloc(sizeof(*queue));
	if (!queue)
		return -ENOMEM;
	queue->cookie = cookie;
	queue->cq = ibv_create_cq(verbs->device.context, (int)endpoints * 2 * RDT_QP_DEPTH, NULL,
				  channel ? channel->channel : NULL, 0);
	if (!queue->cq) {
		err = rdt_last_error();
		goto free_queue;
	}
	*handle = rdt_table_insert(&verbs->queues, queue->cq, queue);
	if (!*handle) {
		err = -ENOMEM;
		goto destroy_cq;
	}
	err = channel ? start_notifying(channel, queue->cq, *handle) : 0;
	if (err)
		rdt_verbs_queue_destroy(stack, *handle);
	return err;

destroy_cq:
	ibv_destroy_cq(queue->cq);
free_queue:
	free(queue);
	return err;
}

/* rdma-core has no part in a polled queue's callbacks: they are inside this call, and its gate. */
int rdt_verbs_queue_poll(struct rdt_stack *stack, rdt_handle handle)
{
	struct rdt_verbs *verbs = rdt_verbs_of(stack);
	struct rdt_verbs_queue *queue = rdt_table_enter(&verbs->queues, handle);
	struct harvest harvest;
	int result = -EINVAL;

	if (!queue)
		return -ENOENT;
	if (!queue->cq->channel) {
		reap(queue, &harvest);
		deliver(verbs, &harvest);
		result = harvest.count < 0 ? -EIO : harvest.count;
	}
	rdt_table_leave(&verbs->queues, handle);
	return result;
}

int rdt_verbs_queue_destroy(struct rdt_stack *stack, rdt_handle handle)
{
	struct rdt_verbs *verbs = rdt_verbs_of(stack);
	struct rdt_verbs_queue *queue;
	int err = rdt_table_close(&verbs->queues, handle, (void **)&queue);

	if (err)
		return err;
	err = rdt_verb_result(ibv_destroy_cq(queue->cq));
	free(queue);
	rdt_table_remove(&verbs->queues, handle);
	return err;
}
