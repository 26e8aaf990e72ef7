// Prints a report. `names` lists tables, up to a NULL; without it, each format prints what it usually does.
#ifndef REEF_PRINT_H
#define REEF_PRINT_H

#include "analyzer/table.h"

#include <stdio.h>

#define REEF_REAL_DIGITS 12

void reef_print_text(FILE *stream, const struct reef_report *report, const char *const *names);
void reef_print_json(FILE *out, const struct reef_report *report, const char *const *names);
void reef_print_csv(FILE *out, const struct reef_table *table);

// The parts of the text report.

// One line: the command, its ranks, hosts and GPUs, and its duration.
void reef_print_heading(FILE *out, const struct reef_table *run);

// Says whether the trace is complete, and what it lacks.
void reef_print_verdict(FILE *out, const struct reef_report *report);

// Says who is stuck and why; nothing for a job that ended well.
void reef_print_hang(FILE *out, const struct reef_report *report);

// Aligned, in human units. `rows` lists the rows to print, as guint; NULL means all.
void reef_print_table(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread);

// The same with only the columns that `keys` lists, parted by spaces. NULL means all.
void reef_print_columns(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread,
                        const char *keys);

#endif
