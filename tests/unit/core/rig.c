#include "tests/unit/core/rig.h"

#include <stdio.h>
#include <string.h>

struct rig rig;

static const char *const event_names[RDT_CM_EVENT_TYPES] = {
	[RDT_CM_ADDR_RESOLVED] = "addr",	  [RDT_CM_ADDR_ERROR] = "addr-error",
	[RDT_CM_ROUTE_RESOLVED] = "route",	  [RDT_CM_ROUTE_ERROR] = "route-error",
	[RDT_CM_CONNECT_REQUEST] = "request",	  [RDT_CM_ESTABLISHED] = "established",
	[RDT_CM_REJECTED] = "rejected",		  [RDT_CM_UNREACHABLE] = "unreachable",
	[RDT_CM_CONNECT_ERROR] = "connect-error", [RDT_CM_DISCONNECTED] = "disconnected",
};

static const char *status_name(int status)
{
	switch (status) {
	case 0:
		return "ok";
	case -ECANCELED:
		return "flushed";
	case -ETIMEDOUT:
		return "timeout";
	case -EIO:
		return "error";
	default:
		return "impossible";
	}
}

__attribute__((format(printf, 1, 2))) static bool note(const char *format, ...)
{
	size_t length = strlen(rig.log);
	va_list arguments;

	assert_true(length + 64 < sizeof(rig.log));
	if (length)
		rig.log[length++] = ' ';
	va_start(arguments, format);
	vsnprintf(rig.log + length, sizeof(rig.log) - length, format, arguments);
	va_end(arguments);
	return rig.inside_callback && rig.inside_callback();
}

static bool on_cm_event(const struct rdt_cm_event *event)
{
	if (event->type == RDT_CM_CONNECT_REQUEST)
		rig.child = event->child;
	return note("%c:%s", (int)event->endpoint, event_names[event->type]);
}

static void on_completion(const struct rdt_completion *completion)
{
	if (completion->payload)
		note("%d:got-%d", (int)completion->work, (int)completion->payload);
	else
		note("%d:%s", (int)completion->work, status_name(completion->status));
}

static void on_mad_sent(rdt_cookie agent, rdt_cookie send, int status)
{
	note("%c%d:%s", (int)agent, (int)send, status_name(status));
}

static void on_mad_received(const struct rdt_mad_arrival *arrival)
{
	if (arrival->request) {
		note("%c%d:response", (int)arrival->agent, (int)arrival->request);
	} else {
		rig.reply_to = arrival->reply_to;
		note("%c:request", (int)arrival->agent);
	}
}

/* Runs the item that is due first, if that is by @limit_ns. The adapter wins ties. */
static bool run_next(uint64_t limit_ns)
{
	struct rdt_workqueue *soonest = NULL;

	for (int role = 0; role < RDT_ROLES; role++) {
		uint64_t due_ns = rdt_workqueue_next_due(rig.core->queue[role]);

		if (due_ns <= limit_ns) {
			soonest = rig.core->queue[role];
			limit_ns = due_ns;
		}
	}
	if (soonest && limit_ns > rig.now_ns)
		rig.now_ns = limit_ns;
	return soonest && rdt_workqueue_step(soonest, rig.now_ns);
}

static uint64_t now_ns(void)
{
	return rig.now_ns;
}

static void blocked(void)
{
	if (rig.when_blocked)
		rig.when_blocked();
	else if (!run_next(RDT_NEVER - 1))
		fail_msg("a call is blocked, and the core has nothing left to do");
}

void rig_open(struct rdt_stack_config config)
{
	static const struct rdt_stack_callbacks callbacks = { on_cm_event, on_completion,
							      on_mad_sent, on_mad_received };
	static const struct rdt_core_driver driver = { now_ns, blocked };
	char why[80];

	rig = (struct rig){ 0 };
	config.callbacks = &callbacks;
	assert_int_equal(rdt_core_open(&config, &driver, &rig.core, why, sizeof(why)), 0);
}

const struct rdt_fault *rig_fault(enum rdt_fault_id fault)
{
	return &rdt_core_faults[fault];
}

void rig_close(void)
{
	const char *leaked = rdt_core_close(rig.core);

	if (leaked)
		fail_msg("the core still held %s", leaked);
}

void rig_step(enum rdt_role role)
{
	assert_true(rdt_workqueue_step(rig.core->queue[role], rig.now_ns));
}

void rig_drain(enum rdt_role role)
{
	while (rdt_workqueue_step(rig.core->queue[role], rig.now_ns))
		continue;
}

void rig_run(uint64_t duration_ns)
{
	uint64_t end_ns = rig.now_ns + duration_ns;

	while (run_next(end_ns))
		continue;
	if (rig.now_ns < end_ns)
		rig.now_ns = end_ns;
}

void rig_prepare(enum rdt_queue_mode mode)
{
	MUST(queue_create, QUEUE, mode, 2, &rig.queue);
	MUST(endpoint_create, LISTENER, &rig.listener);
	MUST(listen, rig.listener, 1, &rig.port);
	MUST(endpoint_create, CLIENT, &rig.client);
	MUST(resolve_addr, rig.client, rig.port);
	rig_run(MS);
	MUST(resolve_route, rig.client);
	rig_run(MS);
	rig_expect("C:addr C:route");
	MUST(qp_create, rig.client, rig.queue);
}

void rig_request(uint64_t timeout_ns)
{
	MUST(connect, rig.client, 0, timeout_ns);
	rig_run(0);
	rig_expect("L:request");
}

void rig_accept(void)
{
	MUST(qp_create, rig.child, rig.queue);
	MUST(accept, rig.child, SERVER);
}

void rig_establish(enum rdt_queue_mode mode)
{
	rig_prepare(mode);
	rig_request(1000 * MS);
	rig_accept();
	rig_run(0);
	rig_expect("C:established S:established");
}

void rig_finish(void)
{
	const rdt_handle endpoints[] = { rig.child, rig.client, rig.listener };

	rig.inside_callback = NULL;
	rig.when_blocked = NULL;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(endpoints); i++) {
		int err = CALL(destroy, endpoints[i]);

		assert_true(err == 0 || err == -ENOENT);
	}
	if (rig.queue)
		MUST(queue_destroy, rig.queue);
	rig_close();
}
