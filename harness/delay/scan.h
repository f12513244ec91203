/* Finds the delay points in one function, by disassembling it. */
#ifndef RDT_DELAY_SCAN_H
#define RDT_DELAY_SCAN_H

#include "harness/delay/code.h"
#include "harness/delay/points.h"

struct rdt_scanner;

/* @code must outlive it. */
struct rdt_scanner *rdt_scanner_open(const struct rdt_code *code);
void rdt_scanner_close(struct rdt_scanner *scanner);

/* Adds the points of the last of @points' functions, while there is room for them. */
void rdt_scan_function(struct rdt_scanner *scanner, struct rdt_points *points);

#endif
