// Compares the reports of two runs. The result is a report too, with tables of its own.
#ifndef REEF_DIFF_H
#define REEF_DIFF_H

#include "analyzer/table.h"

#include <stdio.h>

enum { REEF_BEFORE, REEF_AFTER, REEF_SIDES };

struct reef_side {
    const char *path;
    struct reef_report *report;
};

// Ends with NULL.
extern const char *const reef_diff_table_names[];

struct reef_report *reef_diff(const struct reef_side sides[REEF_SIDES]);

// Its parts.
void reef_diff_setup(const struct reef_side sides[REEF_SIDES], struct reef_report *diff);
void reef_diff_times(const struct reef_side sides[REEF_SIDES], struct reef_report *diff);

// The ranks that left files; at least 1.
uint64_t reef_traced_ranks(const struct reef_report *report);

// clang-format off
#define REEF_CHANGE_COLUMNS \
    {"before_ns", REEF_COLUMN_TIME, "before"}, {"after_ns", REEF_COLUMN_TIME, "after"}, \
    {"change_ns", REEF_COLUMN_TIME_CHANGE, "change"}, {"growth", REEF_COLUMN_GROWTH, ""}
#define REEF_CHANGE_CELLS(before, after) \
    REEF_N(before), REEF_N(after), REEF_N((after) - (before)), reef_growth_cell(before, after)
// clang-format on

// Null if there was nothing before.
static inline union reef_cell reef_growth_cell(uint64_t before, uint64_t after)
{
    return before ? (union reef_cell)REEF_R(((double)after - (double)before) / (double)before)
                  : (union reef_cell)REEF_N(REEF_NULL);
}

// Says what each run was, and what its trace lacks.
void reef_print_sides(FILE *out, const struct reef_side sides[REEF_SIDES]);

// `names` lists tables, up to a NULL; without it, prints a summary.
void reef_print_diff(FILE *stream, const struct reef_report *diff, const struct reef_side sides[REEF_SIDES],
                     const char *const *names);

#endif
