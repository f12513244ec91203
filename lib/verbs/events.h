/* librdmacm's events in the stack table's terms. */
#ifndef RDT_VERBS_EVENTS_H
#define RDT_VERBS_EVENTS_H

#include <rdma/rdma_cma.h>

#include "lib/stack.h"

enum rdt_cm_event_type rdt_cm_event_type_of(enum rdma_cm_event_type type);

#endif
