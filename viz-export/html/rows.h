// The timeline's rows: one for each location, or in a large job a few for each group of processes.
#ifndef REEF_HTML_ROWS_H
#define REEF_HTML_ROWS_H

#include "archive/trace.h"

enum reef_row_kind { REEF_ROW_MAIN, REEF_ROW_THREAD, REEF_ROW_GPU, REEF_ROW_KINDS };

struct reef_row {
    enum reef_row_kind kind;
    uint32_t first_location;
    uint32_t last_process;
    uint32_t processes; // that have locations in it
};

struct reef_rows {
    const struct reef_trace *trace;
    bool are_grouped;
    GArray *all;           // struct reef_row
    uint32_t *of_location; // REEF_NONE for one that is not drawn
};

struct reef_rows *reef_rows_new(const struct reef_trace *trace);
void reef_rows_free(struct reef_rows *rows);

static inline const struct reef_row *reef_row_at(const struct reef_rows *rows, uint32_t row)
{
    return &g_array_index(rows->all, struct reef_row, row);
}

// The members of an object that say whose row it is.
void reef_describe_row(GString *json, const struct reef_rows *rows, uint32_t index);

#endif
