#include <stdio.h>
#include <string.h>

#include "tests/unit/core/rig.h"

static void establish(enum rdt_reap_design design, enum rdt_queue_mode mode)
{
	rig_open((struct rdt_stack_config){ .designs[RDT_DESIGN_REAP] = (int)design });
	rig_establish(mode);
}

static void a_send_waits_for_a_receive(void **state)
{
	(void)state;
	establish(RDT_REAP_DISCARD, RDT_QUEUE_NOTIFIED);
	MUST(post_send, rig.client, 1, 71);
	MUST(post_send, rig.client, 2, 72);
	rig_run(MS);
	rig_expect("");
	MUST(post_recv, rig.child, 3);
	rig_run(MS);
	rig_expect("3:got-71 1:ok");
	MUST(flush, rig.child);
	rig_run(MS);
	rig_expect("2:error");
	rig_finish();
}

static void work_is_flushed_before_and_after_a_flush(void **state)
{
	(void)state;
	establish(RDT_REAP_DISCARD, RDT_QUEUE_POLLED);
	MUST(post_send, rig.client, 1, 71);
	MUST(post_recv, rig.client, 2);
	MUST(flush, rig.client);
	MUST(post_send, rig.client, 3, 73);
	MUST(post_recv, rig.client, 4);
	rig_run(MS);
	rig_expect("");
	assert_int_equal(CALL(queue_poll, rig.queue), 4);
	rig_expect("1:flushed 2:flushed 3:flushed 4:flushed");
	rig_finish();
}

static void destroy_completes_all_work_once_in_every_design(void **state)
{
	(void)state;
	for (int i = 0; i < 4; i++) {
		enum rdt_queue_mode mode = i / 2 ? RDT_QUEUE_POLLED : RDT_QUEUE_NOTIFIED;

		establish(i % 2 ? RDT_REAP_DEFER : RDT_REAP_DISCARD, mode);
		MUST(post_send, rig.client, 1, 71);
		MUST(post_recv, rig.client, 2);
		MUST(destroy, rig.client);
		rig_expect("1:flushed 2:flushed");
		assert_int_equal(CALL(post_recv, rig.client, 3), -ENOENT);
		assert_int_equal(CALL(queue_poll, rig.queue),
				 mode == RDT_QUEUE_POLLED ? 0 : -EINVAL);
		rig_run(MS);
		rig_expect("S:disconnected");
		rig_finish();
	}
}

static unsigned int reaper_runs;

static void run_reaper(void)
{
	reaper_runs++;
	rig_step(RDT_ROLE_CQ_REAPER);
}

static void only_defer_waits_for_the_reaper(void **state)
{
	(void)state;
	for (int design = RDT_REAP_DISCARD; design <= RDT_REAP_DEFER; design++) {
		establish(design, RDT_QUEUE_NOTIFIED);
		MUST(post_recv, rig.client, 1);
		reaper_runs = 0;
		rig.when_blocked = run_reaper;
		MUST(destroy, rig.client);
		assert_int_equal(reaper_runs, design == RDT_REAP_DEFER);
		assert_int_equal(rig.core->allocated[RDT_CORE_CQE], design == RDT_REAP_DISCARD);
		rig_finish();
	}
}

static bool post_late_receive(void)
{
	rig.inside_callback = NULL;
	assert_int_equal(CALL(destroy, rig.client), -EDEADLK);
	assert_int_equal(CALL(queue_destroy, rig.queue), -EDEADLK);
	MUST(post_recv, rig.client, 2);
	return false;
}

static void a_completion_that_comes_before_the_rearm_is_not_lost(void **state)
{
	(void)state;
	establish(RDT_REAP_DISCARD, RDT_QUEUE_NOTIFIED);
	MUST(post_recv, rig.client, 1);
	MUST(flush, rig.client);
	rig.inside_callback = post_late_receive;
	rig_run(MS);
	rig_expect("1:flushed 2:flushed");
	rig_finish();
}

static void a_full_qp_and_a_busy_queue_refuse(void **state)
{
	(void)state;
	establish(RDT_REAP_DISCARD, RDT_QUEUE_NOTIFIED);
	for (int i = 0; i < RDT_QP_DEPTH; i++)
		MUST(post_recv, rig.client, 1);
	assert_int_equal(CALL(post_recv, rig.client, 1), -ENOMEM);
	assert_int_equal(CALL(queue_destroy, rig.queue), -EBUSY);
	assert_int_equal(CALL(post_recv, rig.listener, 1), -EINVAL);
	rig_finish();
}

static void traffic_stays_whole_and_in_order_on_a_bad_wire(void **state)
{
	char expected[sizeof(rig.log)] = "";
	uint64_t start_ns;

	(void)state;
	establish(RDT_REAP_DISCARD, RDT_QUEUE_POLLED);
	rig.core->mischief = RDT_MISCHIEF_DROP | RDT_MISCHIEF_REPEAT;
	for (int i = 1; i <= RDT_QP_DEPTH; i++) {
		size_t length = strlen(expected);

		MUST(post_recv, rig.child, 100 + i);
		MUST(post_send, rig.client, i, i);
		snprintf(expected + length, sizeof(expected) - length, "%s%d:got-%d %d:ok",
			 length ? " " : "", 100 + i, i, i);
	}
	start_ns = rig.now_ns;
	rig_run(0);
	assert_int_equal(rdt_workqueue_next_due(rig.core->queue[RDT_ROLE_ADAPTER_QP]),
			 start_ns + RDT_RETRANSMIT_NS);
	rig_run(100 * MS);
	assert_int_equal(CALL(queue_poll, rig.queue), 2 * RDT_QP_DEPTH);
	rig_expect(expected);
	rig_finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_send_waits_for_a_receive),
		cmocka_unit_test(work_is_flushed_before_and_after_a_flush),
		cmocka_unit_test(destroy_completes_all_work_once_in_every_design),
		cmocka_unit_test(only_defer_waits_for_the_reaper),
		cmocka_unit_test(a_completion_that_comes_before_the_rearm_is_not_lost),
		cmocka_unit_test(a_full_qp_and_a_busy_queue_refuse),
		cmocka_unit_test(traffic_stays_whole_and_in_order_on_a_bad_wire),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
