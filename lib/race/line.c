#include "lib/race/line.h"

#include <sched.h>
#include <stdatomic.h>

#define RACING(side) (1U << (12 * (side)))
#define RACING_MASK(side) (0xfffU << (12 * (side)))
#define OVERLAPPED (1U << 24)
#define FINISHED (1U << 25)
#define SIDE_1_FINISHED_FIRST (1U << 26)

/* The thread that is awaited may need this processor. */
#define SPINS_PER_YIELD 2000

static void spin(unsigned int *spins)
{
	if (++*spins % SPINS_PER_YIELD == 0)
		sched_yield();
}

void rdt_line_gather(struct rdt_line *line, unsigned int others)
{
	unsigned int spins = 0;

	while (atomic_load_explicit(&line->arrived, memory_order_relaxed) < others)
		spin(&spins);
}

void rdt_line_open(struct rdt_line *line)
{
	/* Pairs with the acquire in rdt_line_await_opening(). */
	atomic_store_explicit(&line->open, true, memory_order_release);
}

void rdt_line_await_opening(struct rdt_line *line)
{
	unsigned int spins = 0;

	atomic_fetch_add_explicit(&line->arrived, 1, memory_order_relaxed);
	while (!atomic_load_explicit(&line->open, memory_order_acquire))
		spin(&spins);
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
