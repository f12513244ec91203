/*
 * A prefix of unknown form. It is learnt from a line whose own start can be recognised, and then
 * removed from each line that starts with the same shape.
 */
#ifndef RDT_LOGS_MARGIN_H
#define RDT_LOGS_MARGIN_H

/* Starts zeroed. */
struct rdt_margin {
	char example[256];
};

/*
 * Returns what follows the margin in @line. Prefixes that rdt_log_line_parse() knows may remain.
 * @before and @after are the neighbouring lines, or empty.
 */
const char *rdt_margin_skip(struct rdt_margin *margin, const char *before, const char *line,
			    const char *after);

#endif
