// The text report's section on samples: the hottest functions, each with its hottest loop and lines.
#ifndef REEF_PRINT_HOTSPOTS_H
#define REEF_PRINT_HOTSPOTS_H

#include "analyzer/table.h"

#include <stdio.h>

// Prints nothing for a trace without samples.
void reef_print_hotspots(FILE *out, const struct reef_report *report, bool with_spread);

// Prints the table `call_tree`, with callees indented.
void reef_print_call_tree(FILE *out, const struct reef_table *tree);

#endif
