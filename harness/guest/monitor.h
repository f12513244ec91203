/* QEMU's machine protocol (QMP), as far as saving and restoring a guest needs it. */
#ifndef RDT_GUEST_MONITOR_H
#define RDT_GUEST_MONITOR_H

#include <stdbool.h>

/*
 * Each may be used once in a QEMU's life, reads or writes @state_fd from its current offset, and
 * leaves the guest running if it can. Memory shared with the host is no part of the state.
 */
bool rdt_monitor_save(int monitor, int state_fd);
/* For a QEMU that was started with "-incoming defer". */
bool rdt_monitor_restore(int monitor, int state_fd);

#endif
