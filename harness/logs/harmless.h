/* The races inside rdma-core that every threaded program has, and that harm none. */
#ifndef RDT_LOGS_HARMLESS_H
#define RDT_LOGS_HARMLESS_H

#include "harness/logs/trace.h"

/* Why the race that ThreadSanitizer shows in @traces is harmless, or NULL if it may not be. */
const char *rdt_harmless_race(const struct rdt_traces *traces);

#endif
