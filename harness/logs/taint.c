#include "harness/logs/taint.h"

#include "harness/logs/lines.h"

#define TAINT_BITS 64

/* Indexed by bit. */
static const struct {
	char letter;
	bool fault;
	const char *meaning;
} taints[] = {
	{ 'P', false, "a proprietary module is loaded" },
	{ 'F', false, "a module was loaded by force" },
	{ 'S', false, "the hardware is out of specification" },
	{ 'R', false, "a module was unloaded by force" },
	{ 'M', true, "a machine check occurred" },
	{ 'B', true, "corrupt memory was found" },
	{ 'U', false, "userspace asked for the taint" },
	{ 'D', true, "an oops or BUG occurred" },
	{ 'A', false, "an ACPI table was overridden" },
	{ 'W', true, "a warning was logged" },
	{ 'C', false, "a staging driver is loaded" },
	{ 'I', false, "a firmware bug is worked around" },
	{ 'O', false, "an out-of-tree module is loaded" },
	{ 'E', false, "an unsigned module is loaded" },
	{ 'L', true, "a soft lockup occurred" },
	{ 'K', false, "the kernel is live-patched" },
	{ 'X', false, "the distribution set its own taint" },
	{ 'T', false, "structure layouts are randomised" },
	{ 'N', false, "an in-kernel test has run" },
};

uint64_t rdt_taint_faults(uint64_t taint)
{
	uint64_t faults = 0;

	for (size_t bit = 0; bit < RDT_COUNT(taints); bit++)
		faults |= (uint64_t)taints[bit].fault << bit;
	return taint & faults;
}

char *rdt_taint_describe(uint64_t taint)
{
	struct rdt_strings parts = { 0 };
	char *text;

	for (size_t bit = 0; bit < TAINT_BITS; bit++) {
		if (!(taint >> bit & 1))
			continue;
		if (bit < RDT_COUNT(taints))
			rdt_strings_add(&parts, "%c (%s)", taints[bit].letter, taints[bit].meaning);
		else
			rdt_strings_add(&parts, "bit %zu", bit);
	}
	text = taint ? rdt_lines_join(&parts, ", ") : rdt_format("not tainted");
	rdt_strings_free(&parts);
	return text;
}
