/* The threads of one batch, and their rounds. For runner.c. */
#ifndef RDT_KIT_CREW_H
#define RDT_KIT_CREW_H

#include "workloads/kit/runner.h"

struct rdt_crews;

/* Divides the run's threads, and sets batch->crews. Returns NULL when out of memory. */
struct rdt_crews *rdt_crews_form(struct rdt_run *run, struct rdt_batch *batch);
/* Runs rounds until the batch is over. Returns 0, or why a thread could not start. */
int rdt_crews_race(struct rdt_crews *all, struct rdt_batch_length length);
/* Once no callback can come any more. */
void rdt_crews_free(struct rdt_crews *all);

#endif
