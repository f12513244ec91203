#include "lib/sched/search/states.h"

#include <sys/mman.h>

#define FIRST_CAPACITY ((size_t)1 << 12)
/* A full table only makes the search slower. */
#define MAX_CAPACITY ((size_t)1 << 27)
/* An entry is a hash whose low bits are replaced with the budget plus one; 0 is empty. */
#define BUDGET_MASK UINT64_C(15)

_Static_assert(RDT_MAX_PREEMPTION_BOUND < BUDGET_MASK, "a budget must fit in an entry");

/* A table of N entries lies at entries[N], so that it can be rehashed into the next. */
static struct {
	size_t capacity;
	size_t count;
} *table;
static uint64_t *entries;

void rdt_states_reserve(void)
{
	table = rdt_reserve(0, sizeof(*table), RDT_SHARED);
	entries = rdt_reserve(0, 2 * MAX_CAPACITY * sizeof(*entries), RDT_SHARED);
}

static void discard(size_t capacity)
{
	if (capacity && madvise(&entries[capacity], capacity * sizeof(*entries), MADV_REMOVE))
		rdt_die("cannot clear the table of states");
}

void rdt_states_forget(void)
{
	discard(table->capacity);
	table->capacity = FIRST_CAPACITY;
	table->count = 0;
}

static uint64_t *entry_for(uint64_t hash)
{
	for (uint64_t i = hash / (BUDGET_MASK + 1);; i++) {
		uint64_t *entry = &entries[table->capacity + (i & (table->capacity - 1))];

		if (!*entry || (*entry ^ hash) <= BUDGET_MASK)
			return entry;
	}
}

static void grow(void)
{
	size_t old_capacity = table->capacity;

	table->capacity *= 2;
	for (size_t i = old_capacity; i < 2 * old_capacity; i++)
		if (entries[i])
			*entry_for(entries[i]) = entries[i];
	discard(old_capacity);
}

bool rdt_states_hold(uint64_t hash, uint32_t budget)
{
	return (*entry_for(hash) & BUDGET_MASK) > budget;
}

bool rdt_states_cover(uint64_t hash, uint32_t budget)
{
	uint64_t *entry;

	if (table->count >= table->capacity / 4 * 3 && table->capacity < MAX_CAPACITY)
		grow();
	entry = entry_for(hash);
	if ((*entry & BUDGET_MASK) > budget)
		return true;
	if (!*entry && table->count >= table->capacity / 4 * 3)
		return false;
	table->count += !*entry;
	*entry = (hash & ~BUDGET_MASK) | (budget + 1);
	return false;
}

uint64_t rdt_states_count(void)
{
	return table->count;
}
