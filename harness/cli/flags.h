/* One table describes a command's flags, for the parser and for --help. */
#ifndef RDT_CLI_FLAGS_H
#define RDT_CLI_FLAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/util/text.h"

/* Exactly one of the five destinations is set. It keeps its value when the flag is absent. */
struct rdt_flag {
	/* Without the dashes. */
	const char *name;
	/* What --help calls the value, as in "DIR"; NULL for a switch. */
	const char *value_name;
	/* May have several lines. */
	const char *help;

	bool *on;
	/* Points into argv. */
	const char **text;
	/* The flag may be repeated, and takes comma-separated values. The caller frees the list. */
	struct rdt_strings *list;
	uint64_t *number;
	uint64_t *duration_ms;

	/* For text and list: the values allowed, NULL-terminated. NULL allows any. */
	const char *const *choices;
	/* For list: a value that names a file is not split. */
	bool paths;
	/* For number. A max of zero means no limit. */
	uint64_t min;
	uint64_t max;
	/* Optional: set when the flag is present. */
	bool *given;
};

struct rdt_usage {
	/* What follows "rdmatorture", as in "run [WORKLOAD...] [FLAG...]". */
	const char *synopsis;
	const char *description;
	/* Whole command lines, each ending in a newline. */
	const char *examples;
	const struct rdt_flag *flags;
	size_t flag_count;
	/* The first operand ends the flags, as "--" always does. */
	bool operands_are_a_command;
};

#define RDT_FLAGS_PARSED (-1)

/**
 * rdt_flags_parse() - read "--name value" and "--name=value", and answer --help
 * @argv: the command's own, starting with its name
 * @operands: gets the other arguments, for the caller to free; NULL if the command takes none
 *
 * Return: RDT_FLAGS_PARSED; else the code to exit with, the help or the complaint being printed.
 */
int rdt_flags_parse(const struct rdt_usage *usage, int argc, char **argv,
		    struct rdt_strings *operands);

/* Stores one value. Returns NULL, or a new string that says what was expected. */
char *rdt_flag_store(const struct rdt_flag *flag, const char *value);

#endif
