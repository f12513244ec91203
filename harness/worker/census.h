/* Judges whether descriptors and threads return to where they began. */
#ifndef RDT_WORKER_CENSUS_H
#define RDT_WORKER_CENSUS_H

struct rdt_census_count {
	unsigned int highest;
	unsigned int rises;
};

/* Starts zeroed. */
struct rdt_census {
	struct rdt_census_count descriptors;
	struct rdt_census_count threads;
};

/* Call between batches, when the stack is closed. */
void rdt_census_take(struct rdt_census *census);

#endif
