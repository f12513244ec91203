/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the delay module, the worker and the supervisor share. */
#ifndef RDT_DELAY_ABI_H
#define RDT_DELAY_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define RDT_DELAY_DEVICE "rdmatorture-delay"
#define RDT_DELAY_MAGIC 0x52445444
#define RDT_MOST_POINTS 65536
#define RDT_MOST_ARMED 32
#define RDT_LOGGED_HOLDS 256
#define RDT_COMM_SIZE 16

enum rdt_hold_context {
	RDT_HOLD_SLEEPS,
	RDT_HOLD_SPINS,
	/* Spins in a softirq or hardirq, which only borrows its thread. */
	RDT_HOLD_INTERRUPT,
};

/* One thread, held at one point. Times are CLOCK_MONOTONIC. */
struct rdt_hold {
	__u64 began_ns;
	/* 0 while it lasts. */
	__u64 ended_ns;
	/* These three are the request's. */
	__u64 round;
	char other_thread[RDT_COMM_SIZE];
	__u32 tag;
	char thread[RDT_COMM_SIZE];
	__s32 pid;
	__u32 point;
	/* An enum rdt_hold_context. */
	__u32 context;
};

/* What a trap leaves in the log's "reached". */
enum rdt_reached_by {
	RDT_REACHED_BY_CALL = 1,
	/* A work queue, a timer or a softirq. */
	RDT_REACHED_BY_DEFERRED_WORK = 2,
};

/* The module writes this into the host's memory, where it outlives the guest. */
struct rdt_delay_log {
	/* The host's. The module does nothing where it is missing. */
	__u32 magic;
	/* Rises once a hold's entry is written, and before its thread is held. */
	__u32 hold_count;
	struct rdt_hold holds[RDT_LOGGED_HOLDS];
	/* Changes with every trap. */
	__u32 traps;
	/* For each point. A trap sets the first two; the worker clears the second for a trace. */
	__u8 reached[RDT_MOST_POINTS];
	__u8 traced[RDT_MOST_POINTS];
	__u8 delayed[RDT_MOST_POINTS];
};

struct rdt_delay_address {
	/* 0 for a point whose module is not loaded. */
	__u64 address;
	/* As in the binary. A point where the running kernel differs is left alone. */
	__u8 first_byte;
	__u8 reserved[7];
};

struct rdt_delay_table {
	/* Of @count struct rdt_delay_address. */
	__u64 addresses;
	/* Of the struct rdt_delay_log, within the shared memory. */
	__u64 log_offset;
	__u32 count;
	__u32 reserved;
};

/* The first thread to reach any of @points is held there. */
struct rdt_delay_request {
	__u64 longest_ns;
	/* The round that it is for, and the thread that runs meanwhile; or 0 and "". */
	__u64 round;
	char other_thread[RDT_COMM_SIZE];
	/* The caller's own, for the log. */
	__u32 tag;
	/* So many hits are let through first. */
	__u32 skips;
	__u32 count;
	__u32 points[RDT_MOST_ARMED];
	__u32 reserved;
};

#define RDT_NOT_HELD 0xffffffffU

struct rdt_delay_result {
	/* Index into the request's points, or RDT_NOT_HELD. */
	__u32 held;
	/* The hits that were let through. */
	__u32 skipped;
	/* A bit for each point that was reached before any hold or release, or by the held task. */
	__u32 reached;
};

/*
 * LOAD     takes the points, once for each boot; then watches for those not yet reached
 * TRACE    with 1, watches once more for every point that has been reached; with 0, stops
 * ARM      fails with EBUSY until the request before has been finished
 * WAIT     sleeps until a thread is held, or fails with ETIME; its argument is nanoseconds
 * RELEASE  holds no further thread, and one that is held for at most its argument's nanoseconds
 * FINISH   holds no further thread, and sleeps until one that is held has gone on
 *
 * Closing the device removes every breakpoint.
 */
#define RDT_DELAY_LOAD _IOW('R', 0xd0, struct rdt_delay_table)
#define RDT_DELAY_ARM _IOW('R', 0xd1, struct rdt_delay_request)
#define RDT_DELAY_WAIT _IO('R', 0xd2)
#define RDT_DELAY_RELEASE _IO('R', 0xd3)
#define RDT_DELAY_FINISH _IOR('R', 0xd4, struct rdt_delay_result)
#define RDT_DELAY_TRACE _IO('R', 0xd5)

#endif
