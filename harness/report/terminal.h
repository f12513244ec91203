/* What a command prints when it ends: findings, the table of runs, and the verdict. */
#ifndef RDT_REPORT_TERMINAL_H
#define RDT_REPORT_TERMINAL_H

#include "harness/findings/results.h"

void rdt_report_print(const struct rdt_results *results, const char *folder);

#endif
