/* Ends a schedule that crashes, or that stops coming back to the scheduler. */
#ifndef RDT_SCHED_SIGNALS_H
#define RDT_SCHED_SIGNALS_H

/* Call in each process that runs schedules. */
void rdt_signals_catch(void);

#endif
