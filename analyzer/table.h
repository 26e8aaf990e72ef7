// A report is a list of tables. Analyses fill them; text, JSON and CSV can print any of them.
#ifndef REEF_TABLE_H
#define REEF_TABLE_H

#include "archive/format.h"

#include <glib.h>
#include <stdbool.h>

enum reef_column_type {
    REEF_COLUMN_COUNT,
    REEF_COLUMN_NUMBER, // a rank or another label: not grouped in thousands
    REEF_COLUMN_TIME,
    REEF_COLUMN_BYTES,
    REEF_COLUMN_RATE, // bytes a second
    REEF_COLUMN_ADDRESS,
    REEF_COLUMN_FLAG,
    REEF_COLUMN_SHARE, // a real number from 0 to 1
    REEF_COLUMN_REAL,
    REEF_COLUMN_TIME_CHANGE, // has a sign, and is never null
    REEF_COLUMN_GROWTH,      // a real number from -1 up: 0.5 is half as much again
    REEF_COLUMN_AMOUNT,      // a number that is in words already
    REEF_COLUMN_WORD,
    REEF_COLUMN_NAME, // may be long: the text report prints it last, and shortens it
    REEF_COLUMN_SENTENCE,
};

struct reef_column {
    const char *key;
    enum reef_column_type type;
    const char *heading; // NULL leaves it out of the text report
};

#define REEF_NULL UINT64_MAX

union reef_cell {
    uint64_t number; // REEF_NULL for none
    double real;     // sorts as `number` does, unless it is a growth
    int64_t change;
    const char *text;
};
#define REEF_R(value)   \
    {                   \
        .real = (value) \
    }
#define REEF_N(value)     \
    {                     \
        .number = (value) \
    }
#define REEF_T(value)   \
    {                   \
        .text = (value) \
    }
#define REEF_RANK_CELL(rank) REEF_N((rank) == REEF_NONE ? REEF_NULL : (rank))

struct reef_table {
    const char *name;
    const struct reef_column *columns;
    size_t column_count;
    GArray *cells;
    GStringChunk *texts;
    unsigned threads;
};

struct reef_report {
    GPtrArray *tables;
    const char *const *names; // of all its tables: reef_table_names, unless it compares two runs
    unsigned threads;         // that may sort a table; 1 at first
};

// In the order in which they are printed; ends with NULL.
extern const char *const reef_table_names[];

struct reef_report *reef_report_new(void);
void reef_report_free(struct reef_report *report);
struct reef_table *reef_report_add(struct reef_report *report, const char *name,
                                   const struct reef_column *columns, size_t column_count);
struct reef_table *reef_report_find(const struct reef_report *report, const char *name);

// Copies the texts.
void reef_table_add(struct reef_table *table, const union reef_cell *cells, size_t count);
#define REEF_ADD_ROW(table, ...)                                  \
    reef_table_add(table, (const union reef_cell[]){__VA_ARGS__}, \
                   sizeof((union reef_cell[]){__VA_ARGS__}) / sizeof(union reef_cell))

// All members of the crew call this together. The chief appends the others' rows, in their order.
void reef_table_gather(struct reef_table *table);

// Largest first by one column; ties go by the columns from the left.
void reef_table_sort(struct reef_table *table, const char *key);

size_t reef_table_column(const struct reef_table *table, const char *key);

static inline bool reef_column_is_text(const struct reef_column *column)
{
    return column->type >= REEF_COLUMN_AMOUNT;
}

static inline bool reef_column_is_real(const struct reef_column *column)
{
    return column->type == REEF_COLUMN_SHARE || column->type == REEF_COLUMN_REAL ||
           column->type == REEF_COLUMN_GROWTH;
}

// Null if the whole is 0.
static inline union reef_cell reef_ratio_cell(uint64_t part, uint64_t whole)
{
    return whole ? (union reef_cell)REEF_R((double)part / (double)whole) : (union reef_cell)REEF_N(REEF_NULL);
}

static inline size_t reef_table_rows(const struct reef_table *table)
{
    return table->cells->len;
}

static inline const union reef_cell *reef_table_row(const struct reef_table *table, size_t row)
{
    return &g_array_index(table->cells, union reef_cell, row * table->column_count);
}

static inline union reef_cell reef_table_get(const struct reef_table *table, size_t row, const char *key)
{
    return reef_table_row(table, row)[reef_table_column(table, key)];
}

#endif
