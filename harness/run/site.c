#include "harness/run/site.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHARED_BYTES (RDT_JOURNAL_BYTES + RDT_DELAY_AREA_BYTES)
_Static_assert(!(SHARED_BYTES & (SHARED_BYTES - 1)), "a PCI BAR's size is a power of two");

char *rdt_site_init(struct rdt_site *site, const struct rdt_site_ops *ops)
{
	void *mapping = MAP_FAILED;

	site->ops = ops;
	site->slowdown_percent = 100;
	/* In memory: a full disk cannot fault it, and no death leaves it behind. */
	site->journal_fd = memfd_create("rdmatorture-journal", MFD_CLOEXEC);
	if (site->journal_fd >= 0 && ftruncate(site->journal_fd, SHARED_BYTES) == 0)
		mapping = mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			       site->journal_fd, 0);
	if (mapping == MAP_FAILED)
		return rdt_format("cannot make the workers' journal: %s", strerror(errno));
	site->journal = mapping;
	site->delay_area = (void *)((char *)mapping + RDT_JOURNAL_BYTES);
	return NULL;
}

void rdt_site_close(struct rdt_site *site)
{
	if (!site)
		return;
	site->ops->close(site);
	if (site->journal)
		munmap(site->journal, SHARED_BYTES);
	if (site->journal_fd >= 0)
		close(site->journal_fd);
	rdt_strings_free(&site->not_checked);
	free(site->journal_path);
	free(site->early_log);
	free(site);
}
