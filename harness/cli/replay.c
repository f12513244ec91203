/* The replay command. What a finding's folder holds says how it is run again. */
#include "harness/explore/replay.h"

#include "harness/cli/command.h"
#include "harness/cli/flags.h"
#include "harness/util/files.h"

static enum rdt_exit_code replay_folder(const struct rdt_schedule_replay *schedule)
{
	if (schedule->program && schedule->kept) {
		rdt_complain("--program and --kept both say what to run; give one");
		return RDT_EXIT_USAGE;
	}
	if (rdt_folder_has_schedule(schedule->folder))
		return rdt_replay_schedule(schedule);
	if (rdt_is_folder(schedule->folder))
		rdt_complain(
			"%s holds no schedule; name a folder under findings/ of an explore run",
			schedule->folder);
	else
		rdt_complain("%s is not a folder; name one under findings/", schedule->folder);
	return RDT_EXIT_USAGE;
}

static int replay_main(int argc, char **argv)
{
	struct rdt_schedule_replay schedule = { 0 };
	struct rdt_strings operands = { 0 };
	const struct rdt_flag flags[] = {
		{ "gdb", NULL, "stop in gdb at the violation", .on = &schedule.gdb },
		{ "program", "PATH", "run this build, instead of the one at the finding's path",
		  .text = &schedule.program },
		{ "kept", NULL, "run the copy of the program that is in the folder",
		  .on = &schedule.kept },
	};
	const struct rdt_usage usage = {
		.synopsis = "replay FINDING_DIR [FLAG...]",
		.description =
			"Runs a finding again, and exits 1 when it happens again. A finding of \"explore\" is\n"
			"repeated step for step, and checked against its trace hash.",
		.examples = "rdmatorture replay results/today/findings/hang-0123456789\n"
			    "rdmatorture replay results/today/findings/hang-0123456789 --gdb\n",
		.flags = flags,
		.flag_count = RDT_COUNT(flags),
	};
	int code = rdt_flags_parse(&usage, argc, argv, &operands);

	if (code == RDT_FLAGS_PARSED && operands.count != 1) {
		rdt_complain(
			"replay takes one finding's folder; see \"rdmatorture replay --help\"");
		code = RDT_EXIT_USAGE;
	}
	if (code == RDT_FLAGS_PARSED) {
		schedule.folder = operands.items[0];
		code = replay_folder(&schedule);
	}
	rdt_strings_free(&operands);
	return code;
}

static const struct rdt_command replay_command = {
	.name = "replay",
	.summary = "run a finding again",
	.main = replay_main,
};
RDT_COMMAND(replay_command);
