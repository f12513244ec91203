/* A user's own rdma-core: a cmake build folder, its lib folder, or an install prefix. */
#ifndef RDT_RUN_RDMA_CORE_H
#define RDT_RUN_RDMA_CORE_H

#include "harness/util/exit_code.h"
#include "harness/util/text.h"

/*
 * Adds the NAME=VALUE settings under which a worker loads @folder's libraries and providers.
 * Return: RDT_EXIT_CLEAN, or RDT_EXIT_USAGE with a message in *@why, which the caller frees.
 */
enum rdt_exit_code rdt_rdma_core_environment(const char *folder, struct rdt_strings *settings,
					     char **why);

/* "thread" or "address" if only that sanitizer's worker can load @folder's libraries, else NULL. */
const char *rdt_rdma_core_sanitizer(const char *folder);

#endif
