/* The subcommands of rdmatorture. Each registers itself from its own file. */
#ifndef RDT_CLI_COMMAND_H
#define RDT_CLI_COMMAND_H

#include <stddef.h>

struct rdt_command {
	const char *name;
	/* One line, for the list of commands. */
	const char *summary;
	/* argv[0] is the command's name. Returns an enum rdt_exit_code. */
	int (*main)(int argc, char **argv);
};

void rdt_command_register(const struct rdt_command *command);

/* Returns @code, unless it is clean and standard output could not be written. */
int rdt_command_flush(int code);

#define RDT_COMMAND(command)                                              \
	__attribute__((constructor)) static void register_##command(void) \
	{                                                                 \
		rdt_command_register(&(command));                         \
	}                                                                 \
	_Static_assert(1, "takes a semicolon")

/* Runs the action that argv[1] names, or answers --help. @examples are whole lines. */
int rdt_command_dispatch(const struct rdt_command *actions, size_t count, const char *examples,
			 int argc, char **argv);

#endif
