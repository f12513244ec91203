/* The start line of one round, and the judge of whether its two sides met. */
#ifndef RDT_RACE_LINE_H
#define RDT_RACE_LINE_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed for each round. */
struct rdt_line {
	_Atomic unsigned int arrived;
	_Atomic bool open;
	/* How many threads of each side are racing, and what has been seen so far. */
	_Atomic uint32_t course;
};

/*
 * Waking from a sleep takes longer than most races last, so threads spin at the line. The leader
 * gathers the @others and then opens it; they see all that it did before.
 */
void rdt_line_gather(struct rdt_line *line, unsigned int others);
void rdt_line_open(struct rdt_line *line);
void rdt_line_await_opening(struct rdt_line *line);

/* Bracket one thread's racing operation. Neither orders anything. */
void rdt_line_enter(struct rdt_line *line, unsigned int side);
void rdt_line_leave(struct rdt_line *line, unsigned int side);

/* Both sides were between enter and leave at one time. */
bool rdt_line_overlapped(const struct rdt_line *line);
unsigned int rdt_line_first_to_finish(const struct rdt_line *line);

#endif
