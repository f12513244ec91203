#include "harness/logs/spinner.h"

#include "harness/logs/kernel_trace.h"
#include "harness/logs/lines.h"
#include "harness/logs/prefix.h"

static const char lock_loops[] = "*queued_*_lock_slowpath do_raw_*_lock";

/* Empties @sample, which has the lines of one CPU. */
static char *judge_sample(struct rdt_draft *sample, struct rdt_symbols *symbols)
{
	const struct rdt_trace *trace;
	char *function = NULL;

	rdt_kernel_traces_collect(sample, symbols, true);
	trace = rdt_traces_find(&sample->traces, RDT_CALL_TRACE);
	if (sample->touches_rdma && trace && trace->count &&
	    rdt_matches(trace->frames[0].function, lock_loops))
		function = rdt_trace_name(trace, 1);
	rdt_draft_clear(sample);
	return function;
}

char *rdt_spinning_function(const char *log, struct rdt_symbols *symbols)
{
	struct rdt_strings lines = { 0 };
	struct rdt_draft sample = { 0 };
	char *function = NULL;

	rdt_strings_split(&lines, log, "\r\n");
	for (size_t i = 0; i < lines.count && !function; i++) {
		struct rdt_log_line line;
		bool begins;

		rdt_log_line_parse(lines.items[i], &line);
		begins = rdt_line_matches(line.message, "NMI backtrace for cpu *");
		if (begins || rdt_line_matches(line.message, "</TASK>"))
			function = judge_sample(&sample, symbols);
		if (!function && (begins || sample.lines.count))
			rdt_strings_add(&sample.lines, "%s", line.message);
	}
	rdt_strings_free(&lines);
	return function ? function : judge_sample(&sample, symbols);
}
