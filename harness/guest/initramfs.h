/* What a guest starts with: the init program, and the modules that it needs, uncompressed. */
#ifndef RDT_GUEST_INITRAMFS_H
#define RDT_GUEST_INITRAMFS_H

#include "harness/kernel/kernel.h"

/* Writes a cpio archive to @fd. Returns NULL, or why it could not, for the caller to free. */
char *rdt_initramfs_write(int fd, const struct rdt_kernel *kernel, const char *init);

#endif
