/* Reading the journal's records, and putting them in words. */
#ifndef RDT_ORACLE_HISTORY_H
#define RDT_ORACLE_HISTORY_H

#include "lib/oracle/journal.h"
#include "lib/oracle/token.h"

/* What an rdt_record tells, and what its value is. */
enum rdt_step {
	RDT_STEP_CALL,
	/* The call's result. */
	RDT_STEP_RETURN,
	/* The event's or the completion's status. */
	RDT_STEP_CALLBACK,
	RDT_STEP_CALLBACK_END,
	RDT_STEP_NOTE,
	/* The record's owner is the send that the receive holds. */
	RDT_STEP_DELIVERY,
	RDT_STEP_VIOLATION,
};

#define RDT_TOKEN_NAME_SIZE 32

/* As in "endpoint 12.3". Returns @name. */
const char *rdt_token_name(rdt_token token, char name[RDT_TOKEN_NAME_SIZE]);

void rdt_record_describe(const struct rdt_record *record, const char *phrase, char *text,
			 size_t size);

/**
 * rdt_history_of() - the latest records about @subject, oldest first
 *
 * They cover @subject, all that belongs to it, and the calls on its @owner (which may be 0).
 *
 * Return: the number of entries stored, at most @capacity.
 */
size_t rdt_history_of(const struct rdt_journal *journal, rdt_token subject, rdt_token owner,
		      struct rdt_history_entry *entries, size_t capacity);

/**
 * rdt_journal_calls() - the first calls that one thread began in a stretch of time
 * @thread: NULL for whichever began one first, other than @not_thread
 * @text: as in "racer-0b called disconnect on endpoint 12.3, then destroy on endpoint 12.3"
 *
 * Return: whether there was any.
 */
bool rdt_journal_calls(const struct rdt_journal *journal, uint64_t from_ns, uint64_t to_ns,
		       const char *thread, const char *not_thread, char *text, size_t size);

#endif
