/* The states that an exhaustive search has gone on from, by hash. */
#ifndef RDT_SCHED_SEARCH_STATES_H
#define RDT_SCHED_SEARCH_STATES_H

#include "lib/sched/base.h"

void rdt_states_reserve(void);
void rdt_states_forget(void);
/* Whether it was reached before with at least @budget preemptions to spare. */
bool rdt_states_hold(uint64_t hash, uint32_t budget);
/* The same, and notes that it has been now. */
bool rdt_states_cover(uint64_t hash, uint32_t budget);
uint64_t rdt_states_count(void);

#endif
