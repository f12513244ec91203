#include "lib/core/cma.h"
#include "tests/unit/core/rig.h"

#define TIMEOUT (50 * MS)

static void open_design(enum rdt_connect_design design)
{
	rig_open((struct rdt_stack_config){ .designs[RDT_DESIGN_CONNECT] = (int)design });
}

static uint64_t time_to_destroy(rdt_handle endpoint)
{
	uint64_t start_ns = rig.now_ns;

	MUST(destroy, endpoint);
	return rig.now_ns - start_ns;
}

static void both_ends_hear_of_a_disconnect_once(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_establish(RDT_QUEUE_NOTIFIED);
	MUST(disconnect, rig.client);
	MUST(disconnect, rig.child);
	rig_run(MS);
	MUST(disconnect, rig.client);
	rig_run(MS);
	rig_expect("S:disconnected C:disconnected");
	rig_finish();
}

static void destroy_does_not_wait_for_an_orderly_close(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_establish(RDT_QUEUE_NOTIFIED);
	assert_int_equal(time_to_destroy(rig.client), 0);
	rig_run(0);
	rig_expect("S:disconnected");
	assert_int_equal(rig.core->allocated[RDT_CORE_CONNECTION], 1);
	rig_run(MS);
	assert_int_equal(rig.core->allocated[RDT_CORE_CONNECTION], 0);
	rig_finish();
}

static void an_unanswered_connect_blocks_destroy_by_design(void **state)
{
	static const struct {
		int connect, adapter_cancel;
		uint64_t blocks_ns;
	} cases[] = {
		{ RDT_CONNECT_WAIT, RDT_ADAPTER_CANCEL_YES, TIMEOUT },
		{ RDT_CONNECT_CANCEL, RDT_ADAPTER_CANCEL_YES, 0 },
		{ RDT_CONNECT_CANCEL, RDT_ADAPTER_CANCEL_NO, TIMEOUT },
		{ RDT_CONNECT_DETACH, RDT_ADAPTER_CANCEL_NO, 0 },
	};

	(void)state;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		rig_open((struct rdt_stack_config){ .designs = { cases[i].connect, RDT_REAP_DISCARD,
								 cases[i].adapter_cancel } });
		rig_prepare(RDT_QUEUE_NOTIFIED);
		rig_request(TIMEOUT);
		assert_int_equal(time_to_destroy(rig.client), cases[i].blocks_ns);
		rig_run(2 * TIMEOUT);
		rig_expect("");
		MUST(qp_create, rig.child, rig.queue);
		assert_int_equal(CALL(accept, rig.child, SERVER), -ECONNRESET);
		rig_finish();
	}
}

static void a_detached_connect_that_succeeds_is_reset(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_DETACH);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	rig_request(TIMEOUT);
	MUST(destroy, rig.client);
	rig_accept();
	rig_run(MS);
	rig_expect("S:established S:disconnected");
	rig_finish();
}

static void a_connect_cancel_fails_the_peers_accept(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_CANCEL);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	rig_request(TIMEOUT);
	rig_accept();
	MUST(destroy, rig.client);
	rig_run(MS);
	rig_expect("S:connect-error");
	rig_finish();
}

static void destroy_during_an_accept_tells_the_peer_in_every_design(void **state)
{
	(void)state;
	for (int design = RDT_CONNECT_WAIT; design <= RDT_CONNECT_DETACH; design++) {
		open_design(design);
		rig_prepare(RDT_QUEUE_NOTIFIED);
		rig_request(TIMEOUT);
		rig_accept();
		MUST(destroy, rig.child);
		rig_run(MS);
		rig_expect("C:established C:disconnected");
		rig_finish();
	}
}

static void disconnect_during_a_connect_follows_the_design(void **state)
{
	(void)state;
	for (int design = RDT_CONNECT_WAIT; design <= RDT_CONNECT_DETACH; design++) {
		open_design(design);
		rig_prepare(RDT_QUEUE_NOTIFIED);
		assert_int_equal(CALL(disconnect, rig.client), -ENOTCONN);
		rig_request(TIMEOUT);
		rig_accept();
		MUST(disconnect, rig.client);
		rig_run(MS);
		if (design == RDT_CONNECT_CANCEL)
			rig_expect("C:connect-error S:connect-error");
		else
			rig_expect("C:established S:established C:disconnected S:disconnected");
		rig_finish();
	}
}

static void a_connect_that_fails_says_why(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	rig_request(TIMEOUT);
	rig_run(TIMEOUT);
	rig_expect("C:unreachable");
	rig_finish();

	open_design(RDT_CONNECT_WAIT);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	rig_request(TIMEOUT);
	MUST(reject, rig.child);
	assert_int_equal(CALL(reject, rig.child), -EINVAL);
	rig_run(2 * TIMEOUT);
	rig_expect("C:rejected");
	rig_finish();
}

static void a_listener_takes_its_undelivered_children_with_it(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	MUST(connect, rig.client, 0, TIMEOUT);
	rig_step(RDT_ROLE_ADAPTER_CM);
	MUST(destroy, rig.listener);
	rig_run(MS);
	rig_expect("C:rejected");
	rig_finish();
}

static void a_delivered_child_outlives_its_listener(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	rig_request(TIMEOUT);
	MUST(destroy, rig.listener);
	rig_accept();
	rig_run(MS);
	rig_expect("C:established S:established");
	rig_finish();
}

static void start_resolving(uint16_t port)
{
	MUST(endpoint_create, CLIENT, &rig.client);
	MUST(resolve_addr, rig.client, port);
}

static void destroy_cancels_a_second_resolution(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	start_resolving(0);
	rig_run(0);
	rig_expect("C:addr-error");
	MUST(resolve_addr, rig.client, 1);
	MUST(destroy, rig.client);
	assert_int_equal(rdt_workqueue_next_due(rig.core->queue[RDT_ROLE_ADAPTER_CM]), RDT_NEVER);
	rig_finish();
}

static void destroy_with_an_event_queued(const struct rdt_fault *fault)
{
	rig_open((struct rdt_stack_config){ .fault = fault });
	start_resolving(1);
	rig_step(RDT_ROLE_ADAPTER_CM);
	MUST(destroy, rig.client);
	rig_step(RDT_ROLE_CM_EVENT);
	rig_finish();
}

static void an_event_of_a_dead_endpoint_is_dropped_when_reaped(void **state)
{
	(void)state;
	destroy_with_an_event_queued(NULL);
	rig_expect("");
	destroy_with_an_event_queued(rig_fault(RDT_FAULT_REAP_SKIPS_DEAD_CHECK));
	rig_expect("C:addr");
}

static bool say_destroy(void)
{
	return true;
}

static bool try_destroy_then_say_so(void)
{
	assert_int_equal(CALL(destroy, rig.client), -EDEADLK);
	return true;
}

static void a_callback_destroys_its_endpoint_only_by_its_answer(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	start_resolving(1);
	rig.inside_callback = try_destroy_then_say_so;
	rig_run(0);
	rig_expect("C:addr");
	assert_int_equal(CALL(destroy, rig.client), -ENOENT);
	rig_finish();
}

static void refusing_a_request_destroys_the_child_and_not_the_listener(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	MUST(connect, rig.client, 0, TIMEOUT);
	rig_step(RDT_ROLE_ADAPTER_CM);
	rig.inside_callback = say_destroy;
	rig_step(RDT_ROLE_CM_EVENT);
	rig.inside_callback = NULL;
	rig_run(MS);
	rig_expect("L:request C:rejected");
	assert_int_equal(CALL(destroy, rig.child), -ENOENT);
	MUST(destroy, rig.listener);
	rig_finish();
}

/* A callback can only be held open by a thread, so here a second one calls destroy. */
static pthread_t destroyer;
static pthread_barrier_t meeting;
static int destroy_result;
static bool destroy_blocked;

static void *destroy_client(void *unused)
{
	destroy_result = CALL(destroy, rig.client);
	if (!destroy_blocked)
		pthread_barrier_wait(&meeting);
	return unused;
}

static void wait_until_delivered(void)
{
	destroy_blocked = true;
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
}

static bool let_another_thread_destroy(void)
{
	assert_int_equal(pthread_create(&destroyer, NULL, destroy_client, NULL), 0);
	pthread_barrier_wait(&meeting);
	return true;
}

static bool destroy_blocks_during_a_callback(const struct rdt_fault *fault)
{
	rig_open((struct rdt_stack_config){ .fault = fault });
	pthread_barrier_init(&meeting, NULL, 2);
	destroy_blocked = false;
	start_resolving(1);
	rig_step(RDT_ROLE_ADAPTER_CM);
	rig.inside_callback = let_another_thread_destroy;
	rig.when_blocked = wait_until_delivered;
	rig_step(RDT_ROLE_CM_EVENT);
	if (destroy_blocked)
		pthread_barrier_wait(&meeting);
	pthread_join(destroyer, NULL);
	pthread_barrier_destroy(&meeting);
	assert_int_equal(destroy_result, 0);
	rig_finish();
	return destroy_blocked;
}

static void destroy_waits_for_a_running_callback_and_beats_its_answer(void **state)
{
	(void)state;
	assert_true(destroy_blocks_during_a_callback(NULL));
	assert_false(destroy_blocks_during_a_callback(rig_fault(RDT_FAULT_DESTROY_SKIPS_WAIT)));
}

static void migration_takes_undelivered_events_along(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	start_resolving(1);
	rig_step(RDT_ROLE_ADAPTER_CM);
	MUST(migrate, rig.client);
	rig_drain(RDT_ROLE_CM_EVENT);
	rig_expect("");
	rig_step(RDT_ROLE_CM_EVENT_OTHER);
	rig_expect("C:addr");
	rig_finish();
}

static bool migrate_with_the_next_event_ready(void)
{
	rig.inside_callback = NULL;
	MUST(resolve_route, rig.client);
	rig_step(RDT_ROLE_ADAPTER_CM);
	MUST(migrate, rig.client);
	rig_drain(RDT_ROLE_CM_EVENT_OTHER);
	rig_expect("C:addr");
	return false;
}

static void the_new_channel_waits_for_a_callback_on_the_old(void **state)
{
	(void)state;
	open_design(RDT_CONNECT_WAIT);
	start_resolving(1);
	rig_step(RDT_ROLE_ADAPTER_CM);
	rig.inside_callback = migrate_with_the_next_event_ready;
	rig_step(RDT_ROLE_CM_EVENT);
	rig_step(RDT_ROLE_CM_EVENT_OTHER);
	rig_expect("C:route");
	rig_finish();
}

static void the_adapter_can_cancel_a_connect_before_its_downcall(void **state)
{
	struct rdt_connect_request request = { .timeout_ns = TIMEOUT };
	struct rdt_socket *socket;
	struct rdt_cma_id *client;

	(void)state;
	open_design(RDT_CONNECT_CANCEL);
	rig_prepare(RDT_QUEUE_NOTIFIED);
	client = rdt_handles_get(&rig.core->endpoints, rig.client);
	request.qp = rdt_cma_qp(client);
	request.port = rig.port;
	socket = rdt_socket_create(rig.core);

	assert_int_equal(rdt_socket_cancel_connect(socket), 0);
	rdt_socket_connect(socket, &client->id->client, &request);
	assert_int_equal(rdt_socket_cancel_connect(socket), -EALREADY);
	rig_run(2 * TIMEOUT);
	rig_expect("");
	rdt_socket_put(socket);
	rdt_object_put(&client->object);
	rig_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_ends_hear_of_a_disconnect_once),
		cmocka_unit_test(destroy_does_not_wait_for_an_orderly_close),
		cmocka_unit_test(an_unanswered_connect_blocks_destroy_by_design),
		cmocka_unit_test(a_detached_connect_that_succeeds_is_reset),
		cmocka_unit_test(a_connect_cancel_fails_the_peers_accept),
		cmocka_unit_test(destroy_during_an_accept_tells_the_peer_in_every_design),
		cmocka_unit_test(disconnect_during_a_connect_follows_the_design),
		cmocka_unit_test(a_connect_that_fails_says_why),
		cmocka_unit_test(a_listener_takes_its_undelivered_children_with_it),
		cmocka_unit_test(a_delivered_child_outlives_its_listener),
		cmocka_unit_test(destroy_cancels_a_second_resolution),
		cmocka_unit_test(an_event_of_a_dead_endpoint_is_dropped_when_reaped),
		cmocka_unit_test(a_callback_destroys_its_endpoint_only_by_its_answer),
		cmocka_unit_test(refusing_a_request_destroys_the_child_and_not_the_listener),
		cmocka_unit_test(destroy_waits_for_a_running_callback_and_beats_its_answer),
		cmocka_unit_test(migration_takes_undelivered_events_along),
		cmocka_unit_test(the_new_channel_waits_for_a_callback_on_the_old),
		cmocka_unit_test(the_adapter_can_cancel_a_connect_before_its_downcall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
