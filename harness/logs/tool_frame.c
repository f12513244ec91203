#include "harness/logs/tool_frame.h"

#include <string.h>

#include "harness/logs/lines.h"
#include "harness/logs/user_frame.h"

/* gdb names glibc's inner functions, and gives a source file in place of the module. */
static const char runtime_functions[] =
	"*futex_* *lll_* __pthread_* ___pthread_* *_WRK syscall killpg __restore_rt";
static const char runtime_sources[] = "*nptl/* ./malloc/* ./assert/* hg_intercepts.c* vg_replace_*";
static const char runtime_modules[] = "vgpreload_* libucs.so*";

static void set_module(struct rdt_frame *frame, const char *path, size_t length)
{
	RDT_AUTOFREE char *copy = rdt_format("%.*s", (int)length, path);
	const char *name = rdt_base_name(copy);

	RDT_COPY_SPAN(frame->module, name, strlen(name));
}

/* "??" and "???" leave the name empty. */
static void set_function(struct rdt_frame *frame, const char *text)
{
	rdt_frame_name(frame, text, strspn(text, RDT_NAME_CHARACTERS ":~"));
}

static void parse_gdb(const char *line, struct rdt_frame *frame)
{
	const char *text = rdt_skip_spaces(line + strcspn(line, " "));
	const char *source = rdt_after(text, ") at ");
	const char *module = rdt_after(text, ") from ");

	if (rdt_starts_with(text, "0x") && strstr(text, " in "))
		text = rdt_after(text, " in ");
	set_function(frame, text);
	if (source)
		RDT_COPY_SPAN(frame->source, source, strlen(source));
	else if (module)
		set_module(frame, module, strlen(module));
}

static void parse_backtrace(const char *line, struct rdt_frame *frame)
{
	const char *bracket = strrchr(line, '(');
	const char *space = memrchr(line, ' ', (size_t)(bracket - line));
	const char *path = space ? space + 1 : line;

	set_module(frame, path, (size_t)(bracket - path));
	set_function(frame, bracket + 1);
}

static void parse_ucx(const char *line, struct rdt_frame *frame)
{
	const char *source = rdt_after(line, "()  ");

	set_function(frame, rdt_after(rdt_after(line, " 0x"), " "));
	if (*source != '?')
		RDT_COPY_SPAN(frame->source, source, strlen(source));
}

static void parse_valgrind(const char *line, struct rdt_frame *frame)
{
	const char *place = strrchr(line, '(');

	set_function(frame, rdt_after(line, ": "));
	if (place && rdt_starts_with(place, "(in "))
		set_module(frame, place + strlen("(in "), strcspn(place + strlen("(in "), ")"));
	else if (place)
		RDT_COPY_SPAN(frame->source, place + 1, strcspn(place + 1, ")"));
}

bool rdt_tool_frame_parse(const char *line, struct rdt_frame *frame)
{
	*frame = (struct rdt_frame){ 0 };
	line = rdt_skip_spaces(line);
	if (rdt_is_user_frame(line))
		parse_gdb(line, frame);
	else if (rdt_line_matches(line, "==*==    at 0x*: *|==*==    by 0x*: *"))
		parse_valgrind(line, frame);
	else if (rdt_line_matches(line, RDT_BACKTRACE_FRAME))
		parse_backtrace(line, frame);
	else if (rdt_line_matches(line, "* 0x* *()  *:*"))
		parse_ucx(line, frame);
	else
		return false;
	rdt_user_frame_weigh(frame);
	if (rdt_matches(frame->function, runtime_functions) ||
	    rdt_matches(frame->source, runtime_sources) ||
	    rdt_matches(frame->module, runtime_modules))
		frame->significant = frame->shown = false;
	return true;
}
