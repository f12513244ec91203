/* The states that an exhaustive search has gone on from, by hash. */
#ifndef RDT_SCHED_SEARCH_STATES_H
#define RDT_SCHED_SEARCH_STATES_H

#include "lib/sched/base.h"

void rdt_states_reserve(void);
void rdt_states_forget(void);
/* True if it was reached before with at least @budget preemptions to spare; else notes it. */
bool rdt_states_covered(uint64_t hash, uint32_t budget);
uint64_t rdt_states_count(void);

#endif
