/* Reports that have no stack: from the RDMA core's own checks, an IOMMU or an adapter's firmware.
 */
#ifndef RDT_LOGS_DEVICE_REPORT_H
#define RDT_LOGS_DEVICE_REPORT_H

#include "harness/logs/kernel_report.h"

/* Where sysfs lists the PCI devices. Only tests change it. */
extern const char *rdt_pci_devices;

rdt_kernel_describer rdt_describe_cm_timeout;
rdt_kernel_describer rdt_describe_restrack_leak;
/* These two set the report aside unless the device is, or may be, an RDMA device. */
rdt_kernel_describer rdt_describe_device_fault;
rdt_kernel_describer rdt_describe_firmware_timeout;
rdt_kernel_describer rdt_describe_kmemleak;

#endif
