/* Draws the trace of a server's last schedule, with a column for each thread. */
#ifndef RDT_EXPLORE_TIMELINE_H
#define RDT_EXPLORE_TIMELINE_H

#include "harness/explore/server.h"
#include "lib/oracle/journal.h"

/* With what is printed around it, this many steps fit on a screen. */
#define RDT_SHORT_TIMELINE 22

/* Keeps the @most_steps steps that say most. The caller frees the text. */
char *rdt_timeline_draw(const struct rdt_server *server, size_t most_steps);

/* The same steps, for reports that draw their own. Times count steps. Returns how many. */
size_t rdt_timeline_history(const struct rdt_server *server, struct rdt_history_entry *entries,
			    size_t capacity);

#endif
