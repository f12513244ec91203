#include "harness/logs/causes.h"

#include <stdlib.h>
#include <string.h>

#include "harness/logs/lines.h"

#define ADDRESS_DIGITS 16

/* In its message or in its registers. KASAN's map of the neighbouring memory does not count. */
static bool mentions_object(const struct rdt_draft *draft, const struct rdt_cause *cause)
{
	if (draft->object_size)
		return draft->object_start - cause->object_start < cause->object_size;
	for (const char *text = draft->text; cause->object_size && *text;) {
		size_t digits = strspn(text, RDT_HEX_DIGITS);

		if (digits == ADDRESS_DIGITS &&
		    strtoull(text, NULL, 16) - cause->object_start < cause->object_size)
			return true;
		text += digits ? digits : 1;
	}
	return false;
}

/*
 * The allocator reuses addresses, so objects that were freed in different places differ. And one
 * function frees every QP, so the same free is the same bug only with the same use or object.
 */
static bool same_bug(const struct rdt_draft *draft, const struct rdt_cause *cause)
{
	if (!cause->freed_in || !draft->freed_in)
		return mentions_object(draft, cause);
	return strcmp(cause->freed_in, draft->freed_in) == 0 &&
	       (strcmp(cause->signature, draft->signature) == 0 || mentions_object(draft, cause));
}

static const struct rdt_cause *find_cause(struct rdt_causes *causes, const struct rdt_draft *draft)
{
	for (size_t i = 0; i < RDT_MAX_CAUSES; i++) {
		struct rdt_cause *cause = &causes->ring[i];

		if (!same_bug(draft, cause))
			continue;
		/* The bug has hit another object, which the next reports will be about. */
		if (draft->object_size && !mentions_object(draft, cause)) {
			cause->object_start = draft->object_start;
			cause->object_size = draft->object_size;
		}
		return cause;
	}
	return causes->dead || draft->echo ? causes->latest : NULL;
}

static void forget(struct rdt_cause *cause)
{
	free(cause->signature);
	free(cause->freed_in);
}

static const struct rdt_cause *remember(struct rdt_causes *causes, const struct rdt_draft *draft)
{
	struct rdt_cause *cause = &causes->ring[causes->seen++ % RDT_MAX_CAUSES];

	forget(cause);
	*cause = (struct rdt_cause){
		.signature = rdt_format("%s", draft->signature),
		.invariant = draft->invariant,
		.object_start = draft->object_start,
		.object_size = draft->object_size,
		.freed_in = draft->freed_in ? rdt_format("%s", draft->freed_in) : NULL,
	};
	return cause;
}

void rdt_causes_fold(struct rdt_causes *causes, const struct rdt_draft *draft,
		     struct rdt_log_report *report)
{
	const struct rdt_cause *cause = find_cause(causes, draft);

	if (cause) {
		report->follow_on = true;
		report->signature = cause->signature;
		report->invariant = cause->invariant;
	}
	if (!causes->dead)
		causes->latest = cause ? cause : remember(causes, draft);
	causes->dead |= draft->fatal;
}

void rdt_causes_free(struct rdt_causes *causes)
{
	for (size_t i = 0; i < RDT_MAX_CAUSES; i++)
		forget(&causes->ring[i]);
}
