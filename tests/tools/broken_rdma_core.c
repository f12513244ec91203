/*
 * Preloaded, this makes rdma-core break the promise that RDT_BREAK names:
 *
 *	wait	destroy returns although an event is unacknowledged; the object goes at the ack
 *	lose	some completions vanish
 *	repeat	some completions come twice
 *
 * It is built without sanitizers and takes no lock, so it adds no ordering that they could see.
 */
#include <dlfcn.h>
#include <rdma/rdma_cma.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MOST_READERS 64
#define MOST_DEVICES 64
#define DOOMED ((uintptr_t)1)
#define ONE_COMPLETION_IN 16

#define REAL(name, version) ((__typeof__(name) *)dlvsym(RTLD_NEXT, #name, version))
#define REAL_CM(name) REAL(name, "RDMACM_1.0")
#define REAL_VERB(name) REAL(name, "IBVERBS_1.1")

/* The objects that have an unacknowledged event. A reader holds one at a time. */
static _Atomic uintptr_t pins[MOST_READERS];
static _Thread_local _Atomic uintptr_t *own_pin;
/* Each device's own poll, by the device's index. */
static int (*real_polls[MOST_DEVICES])(struct ibv_cq *cq, int capacity, struct ibv_wc *entries);
static _Atomic unsigned int completions;

static bool breaks(const char *promise)
{
	const char *chosen = getenv("RDT_BREAK");

	return chosen && !strcmp(chosen, promise);
}

static void pin(void *object)
{
	for (int at = 0; breaks("wait") && !own_pin && at < MOST_READERS; at++) {
		uintptr_t none = 0;

		if (atomic_compare_exchange_strong(&pins[at], &none, (uintptr_t)object))
			own_pin = &pins[at];
	}
}

/* Returns whether the object's destroy has been left to this thread. */
static bool unpin(void)
{
	bool doomed = own_pin && atomic_exchange(own_pin, 0) & DOOMED;

	own_pin = NULL;
	return doomed;
}

static bool leave_to_reader(void *object)
{
	for (int at = 0; at < MOST_READERS; at++) {
		uintptr_t pinned = (uintptr_t)object;

		if (atomic_compare_exchange_strong(&pins[at], &pinned, pinned | DOOMED))
			return true;
	}
	return false;
}

static struct rdma_cm_id *id_pinned_by(const struct rdma_cm_event *event)
{
	return event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? event->listen_id : event->id;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	int result = REAL_CM(rdma_get_cm_event)(channel, event);

	if (!result)
		pin(id_pinned_by(*event));
	return result;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	struct rdma_cm_id *id = id_pinned_by(event);
	bool doomed = unpin();
	int result = REAL_CM(rdma_ack_cm_event)(event);

	if (doomed)
		REAL_CM(rdma_destroy_id)(id);
	return result;
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	return leave_to_reader(id) ? 0 : REAL_CM(rdma_destroy_id)(id);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	int result = REAL_VERB(ibv_get_cq_event)(channel, cq, cq_context);

	if (!result)
		pin(*cq);
	return result;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
	bool doomed = unpin();

	REAL_VERB(ibv_ack_cq_events)(cq, nevents);
	if (doomed)
		REAL_VERB(ibv_destroy_cq)(cq);
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return leave_to_reader(cq) ? 0 : REAL_VERB(ibv_destroy_cq)(cq);
}

static bool is_its_turn(void)
{
	return atomic_fetch_add(&completions, 1) % ONE_COMPLETION_IN == 0;
}

static int place_of(struct ibv_context *context)
{
	return ibv_get_device_index(context->device) % MOST_DEVICES;
}

static int poll_badly(struct ibv_cq *cq, int capacity, struct ibv_wc *entries)
{
	int count = 0;

	while (count < capacity && real_polls[place_of(cq->context)](cq, 1, &entries[count]) == 1) {
		bool chosen = is_its_turn();

		if (chosen && breaks("lose"))
			continue;
		count++;
		if (chosen && breaks("repeat") && count < capacity) {
			entries[count] = entries[count - 1];
			count++;
		}
	}
	return count;
}

/* ibv_poll_cq() is inline, and calls through the context. Every user allocates a PD first. */
struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	if (context->ops.poll_cq != poll_badly) {
		real_polls[place_of(context)] = context->ops.poll_cq;
		context->ops.poll_cq = poll_badly;
	}
	return REAL_VERB(ibv_alloc_pd)(context);
}
