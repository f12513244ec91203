#include "lib/race/line.h"

#include <stdatomic.h>
#include <time.h>

#include "lib/race/pace.h"

#define RACING(side) (1U << (12 * (side)))
#define RACING_MASK(side) (0xfffU << (12 * (side)))
#define OVERLAPPED (1U << 24)
#define FINISHED (1U << 25)
#define SIDE_1_FINISHED_FIRST (1U << 26)

#define SPIN_NS (10 * RDT_US)
/* A much shorter one is over before the thread has left the processor. */
#define NAP_NS (20 * RDT_US)

/*
 * The thread that is awaited may need this processor, so a spin turns into naps. A yield would
 * hand a whole time slice to whatever else runs on a busy machine.
 */
static void spin(uint64_t *since_ns)
{
	struct timespec nap = { .tv_nsec = (long)(NAP_NS + rdt_pace.call_ns / 2) };

	if (rdt_now_ns() - *since_ns < SPIN_NS + rdt_pace.call_ns / 2)
		return;
	nanosleep(&nap, NULL);
	*since_ns = rdt_now_ns();
}

void rdt_line_gather(struct rdt_line *line, unsigned int others)
{
	uint64_t since_ns = rdt_now_ns();

	while (atomic_load_explicit(&line->arrived, memory_order_relaxed) < others)
		spin(&since_ns);
}

void rdt_line_open(struct rdt_line *line)
{
	/* Pairs with the acquire in rdt_line_await_opening(). */
	atomic_store_explicit(&line->open, true, memory_order_release);
}

void rdt_line_await_opening(struct rdt_line *line)
{
	uint64_t since_ns = rdt_now_ns();

	atomic_fetch_add_explicit(&line->arrived, 1, memory_order_relaxed);
	while (!atomic_load_explicit(&line->open, memory_order_acquire))
		spin(&since_ns);
}

void rdt_line_enter(struct rdt_line *line, unsigned int side)
{
	if (atomic_fetch_add_explicit(&line->course, RACING(side), memory_order_relaxed) &
	    RACING_MASK(!side))
		atomic_fetch_or_explicit(&line->course, OVERLAPPED, memory_order_relaxed);
}

void rdt_line_leave(struct rdt_line *line, unsigned int side)
{
	uint32_t course = atomic_load_explicit(&line->course, memory_order_relaxed);
	uint32_t first = FINISHED | (side ? SIDE_1_FINISHED_FIRST : 0);

	while (!atomic_compare_exchange_strong_explicit(
		&line->course, &course, (course - RACING(side)) | (course & FINISHED ? 0 : first),
		memory_order_relaxed, memory_order_relaxed))
		;
}

bool rdt_line_overlapped(const struct rdt_line *line)
{
	return atomic_load_explicit(&line->course, memory_order_relaxed) & OVERLAPPED;
}

unsigned int rdt_line_first_to_finish(const struct rdt_line *line)
{
	return !!(atomic_load_explicit(&line->course, memory_order_relaxed) &
		  SIDE_1_FINISHED_FIRST);
}
