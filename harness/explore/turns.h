/*
 * A search is dealt out in turns: a batch of random schedules, or one bound of an exhaustive
 * search. Which random turn comes next, and what it does, depends on the seed alone, so any number
 * of jobs run the same schedules.
 */
#ifndef RDT_EXPLORE_TURNS_H
#define RDT_EXPLORE_TURNS_H

#include "harness/explore/quest.h"

/* Shares out the quest's limit on schedules. */
void rdt_turns_open(struct rdt_quest *quest);
/* With @first_only, just the targets that have had no turn. NULL if none is due. */
struct rdt_target *rdt_turns_next(struct rdt_quest *quest, bool first_only);
/* Fills in the server's request. */
void rdt_turn_begin(const struct rdt_quest *quest, struct rdt_target *target,
		    struct rdt_server *server);
void rdt_turn_end(const struct rdt_quest *quest, struct rdt_target *target,
		  const struct rdt_server *server);

#endif
