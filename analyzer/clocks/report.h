#ifndef REEF_CLOCKS_REPORT_H
#define REEF_CLOCKS_REPORT_H

#include "analyzer/table.h"
#include "archive/trace.h"

#include <stdio.h>

struct reef_clock_totals {
    uint64_t uncertainty_ns; // the largest; either is REEF_NULL if it is not known
    uint64_t violations_left;
};

// Adds the table `clocks`, which is empty if all ranks share a node.
struct reef_clock_totals reef_report_clocks(const struct reef_trace *trace, struct reef_report *report);

// One sentence, if there are several nodes.
void reef_print_clocks(FILE *out, const struct reef_report *report);

#endif
