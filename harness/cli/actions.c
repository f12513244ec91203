/* Commands that have actions of their own, as in "kernel fetch". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/cli/command.h"
#include "harness/util/exit_code.h"
#include "harness/util/parse.h"
#include "harness/util/text.h"

static void print_help(FILE *stream, const char *command, const struct rdt_command *actions,
		       size_t count, const char *examples)
{
	fprintf(stream, "Usage: rdmatorture %s", command);
	for (size_t i = 0; i < count; i++)
		fprintf(stream, "%c%s", i ? '|' : ' ', actions[i].name);
	fputs(" [--help]\n\n", stream);
	for (size_t i = 0; i < count; i++)
		fprintf(stream, "  %-7s %s\n", actions[i].name, actions[i].summary);
	fputs("\nExamples:\n", stream);
	for (const char *line = examples; *line; line = strchr(line, '\n') + 1)
		fprintf(stream, "  %.*s\n", (int)strcspn(line, "\n"), line);
}

int rdt_command_dispatch(const struct rdt_command *actions, size_t count, const char *examples,
			 int argc, char **argv)
{
	struct rdt_strings names = { 0 };
	RDT_AUTOFREE char *text = NULL;

	if (argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
		print_help(argc < 2 ? stderr : stdout, argv[0], actions, count, examples);
		return argc < 2 ? RDT_EXIT_USAGE : RDT_EXIT_CLEAN;
	}
	for (size_t i = 0; i < count; i++) {
		if (strcmp(argv[1], actions[i].name) != 0)
			continue;
		text = rdt_format("%s %s", argv[0], actions[i].name);
		argv[1] = text;
		return actions[i].main(argc - 1, argv + 1);
	}
	for (size_t i = 0; i < count; i++)
		rdt_strings_add(&names, "%s", actions[i].name);
	text = rdt_suggest(argv[1], (const char *const *)names.items);
	rdt_complain("unknown command '%s %s': %s", argv[0], argv[1], text);
	rdt_strings_free(&names);
	return RDT_EXIT_USAGE;
}
