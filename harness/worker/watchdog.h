#ifndef RDT_WORKER_WATCHDOG_H
#define RDT_WORKER_WATCHDOG_H

#include "workloads/kit/runner.h"

/**
 * rdt_watch() - judge hangs, and keep the heartbeat, until @finished has been rung true
 *
 * Return: false if the run cannot go on: it hangs, which has been reported with every thread's
 * stack; or it was to stop at its first finding, and has had one.
 */
bool rdt_watch(struct rdt_run *run, const struct rdt_wait *finished, bool stop_at_first);

#endif
