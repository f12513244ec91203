/* This host's RDMA devices and library. The caller frees each string. */
#ifndef RDT_RUN_DEVICES_H
#define RDT_RUN_DEVICES_H

#include "harness/util/text.h"

void rdt_devices_list(struct rdt_strings *names);

/* "rxe", "siw" or a hardware driver's name; NULL if there is no such device. */
char *rdt_device_driver(const char *name);

/* A device of @driver with a port that is up, or NULL. */
char *rdt_device_of_driver(const char *driver);

/*
 * The version of the rdma-core that workers load with @settings (NAME=VALUE) added to their
 * environment, as in "44.0". NULL if it cannot be told.
 */
char *rdt_loaded_rdma_core_version(const struct rdt_strings *settings);

#endif
