#include "harness/logs/dialect.h"

#include <stdlib.h>

void rdt_draft_clear(struct rdt_draft *draft)
{
	rdt_strings_free(&draft->lines);
	rdt_strings_free(&draft->details);
	rdt_traces_free(&draft->traces);
	free(draft->signature);
	free(draft->headline);
	free(draft->text);
	free(draft->freed_in);
	*draft = (struct rdt_draft){ 0 };
}
