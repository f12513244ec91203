/*
 * Stack frames as other tools print them:
 *
 *	#2  0x7f52b4288c53 in function (a=1) at file.c:88	gdb; or "from /path/module"
 *	/path/module(function+0x4d2) [0x7f88a0b1a9c2]		backtrace_symbols(), UCX, Open MPI
 *	2 0x4d2 function()  file.c:12				UCX with symbols
 *	==8801==    by 0x486B8F0: function (file.c:790)		Valgrind; or "(in /path/module)"
 */
#ifndef RDT_LOGS_TOOL_FRAME_H
#define RDT_LOGS_TOOL_FRAME_H

#include "harness/logs/trace.h"

#define RDT_BACKTRACE_FRAME "*(*)[0x*]|*(*) [0x*]"

/* Frames of the C library and of the tool itself come out as not significant. */
bool rdt_tool_frame_parse(const char *line, struct rdt_frame *frame);

#endif
