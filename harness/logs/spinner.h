/* What a dump of every CPU's stack (sysrq-l) says of a kernel that has stopped making progress. */
#ifndef RDT_LOGS_SPINNER_H
#define RDT_LOGS_SPINNER_H

#include "harness/logs/symbols.h"

/*
 * The innermost RDMA function of the first CPU in @log that spins on a lock for RDMA code, as a
 * new string, or NULL. One sample proves no stall: the caller must know of one.
 */
char *rdt_spinning_function(const char *log, struct rdt_symbols *symbols);

#endif
