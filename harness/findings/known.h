/* The list of known findings. They still run and are shown, but fail nothing. */
#ifndef RDT_FINDINGS_KNOWN_H
#define RDT_FINDINGS_KNOWN_H

#include <stddef.h>

struct rdt_known_entry {
	char *name;
	unsigned int line;
	char *signature;
	char *workloads;
	/* Version ranges. One of the two may be NULL. */
	char *kernel;
	char *rdma_core;
	char *reason;
	char *reference;
};

/* Starts zeroed. */
struct rdt_known_list {
	struct rdt_known_entry *entries;
	size_t count;
};

/* Where a finding was seen. A version that could not be told is NULL, and is in no range. */
struct rdt_sighting {
	const char *signature;
	const char *workload;
	const char *kernel_release;
	const char *rdma_core_version;
};

/* Adds a file's entries. Returns NULL, or a new string: "PATH:LINE: CAUSE". */
char *rdt_known_read(struct rdt_known_list *list, const char *path);
/* Reads the shipped list, and @extra_path unless it is NULL. */
char *rdt_known_load(struct rdt_known_list *list, const char *extra_path);
void rdt_known_free(struct rdt_known_list *list);

/* @list may be NULL. */
const struct rdt_known_entry *rdt_known_match(const struct rdt_known_list *list,
					      const struct rdt_sighting *sighting);

#endif
