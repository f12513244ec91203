#include "harness/logs/margin.h"

#include <ctype.h>
#include <string.h>

#include "harness/logs/lines.h"
#include "harness/logs/prefix.h"

/* Lines of a report, from their first character. Each report has one before its first frame. */
static const char landmarks[] =
	/* The kernel */
	"BUG: *|BUG * (*ainted*|[ BUG: *|[Poison overwritten]*|[Left Redzone *|[Right Redzone *|"
	"kernel BUG at *|WARNING: CPU: *|WARNING: * at *, CPU#*|WARNING: possible *|"
	"INFO: task *|INFO: trying to *|UBSAN: *|KASAN: *|ODEBUG: *|Oops: *|Internal error: *|"
	"Unable to handle *|Kernel panic - *|refcount_t: *|list_add *|list_del *|watchdog: *|"
	"rcu: *|restrack: *|unregister_netdevice: *|------------[ cut here*|CPU: *Comm: *|"
	"RIP: 0010:*|NIP [*|Call Trace:|Call trace:|<TASK>|"
	/* Rules of "=", and the "==PID==" of sanitizers and Valgrind */
	"==*==*|"
	/* Programs and gdb */
	"WARNING: ThreadSanitizer: *|Direct leak of *|free(): *|malloc(): *|double free or *|"
	"#0 0x*|#0  *|#0 *:*|Thread * (Thread 0x*|Thread * received signal *|Program * signal *";

static bool starts_token(const char *line, const char *at)
{
	return !isblank((unsigned char)*at) && (at == line || !strchr(RDT_NAME_CHARACTERS, at[-1]));
}

static const char *find_landmark(const char *line, size_t limit)
{
	for (const char *at = line; *at && at < line + limit; at++) {
		if (starts_token(line, at) && rdt_line_matches(at, landmarks))
			return at;
	}
	return NULL;
}

/* Times and callers are left to the reader, which needs the callers. */
static const char *start_of_known_prefixes(const char *line, const char *landmark)
{
	for (const char *at = line; at < landmark; at++) {
		struct rdt_log_line parsed;

		if (!starts_token(line, at))
			continue;
		rdt_log_line_parse(at, &parsed);
		if (rdt_skip_spaces(parsed.message) == landmark)
			return at;
	}
	return landmark;
}

/*
 * What follows the shape of @example in @line, or NULL. Punctuation must be the same. Words may
 * differ only in a prefix that has a number, as dates do; "From:" is not the shape of "Subject:".
 */
static const char *skip_example(const char *example, const char *line)
{
	bool varies = strpbrk(example, RDT_DIGITS) != NULL;

	while (*(example = rdt_skip_spaces(example))) {
		size_t expected = strspn(example, RDT_NAME_CHARACTERS);
		bool number = expected == strspn(example, RDT_DIGITS);
		size_t found;

		line = rdt_skip_spaces(line);
		found = strspn(line, RDT_NAME_CHARACTERS);
		if (!expected) {
			if (*line++ != *example++)
				return NULL;
			continue;
		}
		if (!found || (number && !isdigit((unsigned char)*line)) ||
		    (!varies && (found != expected || strncmp(line, example, found) != 0)))
			return NULL;
		example += expected;
		line += found;
	}
	return line + (*line == ' ' || *line == '\t');
}

const char *rdt_margin_skip(struct rdt_margin *margin, const char *before, const char *line,
			    const char *after)
{
	const char *landmark = find_landmark(line, sizeof(margin->example));
	const char *rest;

	if (landmark) {
		struct rdt_margin found;

		rest = start_of_known_prefixes(line, landmark);
		RDT_COPY_SPAN(found.example, line, (size_t)(rest - line));
		/* Words that no neighbour shares are prose, or part of the message. */
		if (skip_example(found.example, before) || skip_example(found.example, after))
			*margin = found;
	}
	rest = *rdt_skip_spaces(margin->example) ? skip_example(margin->example, line) : NULL;
	return rest ? rest : line;
}
