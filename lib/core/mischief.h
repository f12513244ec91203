/* The dice behind enum rdt_mischief: the same seed and the same order of draws give the same. */
#ifndef RDT_CORE_MISCHIEF_H
#define RDT_CORE_MISCHIEF_H

#include "lib/stack.h"

struct rdt_core;

/* Always false for a kind that is switched off. */
bool rdt_mischief_strikes(struct rdt_core *core, enum rdt_mischief kind);
/* A number below @bound. */
uint64_t rdt_mischief_draw(struct rdt_core *core, uint64_t bound);
/* How long the next packet or completion takes: 0, unless RDT_MISCHIEF_DELAY strikes. */
uint64_t rdt_mischief_delay_ns(struct rdt_core *core);

#endif
