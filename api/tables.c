#include "api/handles.h"

#include "analyzer/analyze.h"

#include <math.h>

struct reeftrace_table {
    const struct reef_table *table;
};

struct reeftrace_report {
    struct reef_report *report;
    size_t count;
    reeftrace_table tables[];
};

reeftrace_report *reeftrace_analyze(const reeftrace_trace *trace, int threads)
{
    struct reef_report *whole =
        reef_analyze(trace->trace, &(struct reef_question){.threads = (unsigned)MAX(threads, 1)});
    if (reeftrace_failure(trace)) {
        reef_report_free(whole);
        return NULL;
    }
    reeftrace_report *report = g_malloc0(sizeof *report + whole->tables->len * sizeof *report->tables);
    report->report = whole;
    for (const char *const *name = whole->names; *name; name++)
        report->tables[report->count++].table = reef_report_find(whole, *name);
    return report;
}

void reeftrace_report_free(reeftrace_report *report)
{
    if (report)
        reef_report_free(report->report);
    g_free(report);
}

const reeftrace_table *reeftrace_table_at(const reeftrace_report *report, size_t index)
{
    return report && index < report->count ? &report->tables[index] : NULL;
}

const reeftrace_table *reeftrace_table_named(const reeftrace_report *report, const char *name)
{
    size_t index = 0;
    while (reeftrace_table_at(report, index) && g_strcmp0(report->tables[index].table->name, name) != 0)
        index++;
    return reeftrace_table_at(report, index);
}

const char *reeftrace_table_name(const reeftrace_table *table)
{
    return table ? table->table->name : NULL;
}

size_t reeftrace_table_rows(const reeftrace_table *table)
{
    return table ? reef_table_rows(table->table) : 0;
}

const char *reeftrace_column_name(const reeftrace_table *table, size_t index)
{
    return table && index < table->table->column_count ? table->table->columns[index].key : NULL;
}

static reeftrace_cell_kind find_cell(const reeftrace_table *table, size_t row, const char *key,
                                     union reef_cell *cell)
{
    size_t index = 0;
    while (reeftrace_column_name(table, index) && g_strcmp0(reeftrace_column_name(table, index), key) != 0)
        index++;
    if (!reeftrace_column_name(table, index) || row >= reeftrace_table_rows(table))
        return REEFTRACE_CELL_NONE;
    const struct reef_column *column = &table->table->columns[index];
    *cell = reef_table_row(table->table, row)[index];
    if (reef_column_is_text(column))
        return REEFTRACE_CELL_TEXT;
    if (column->type == REEF_COLUMN_TIME_CHANGE)
        return REEFTRACE_CELL_INTEGER;
    if (cell->number == REEF_NULL)
        return REEFTRACE_CELL_NONE;
    if (reef_column_is_real(column))
        return REEFTRACE_CELL_REAL;
    cell->change = reef_public_amount(cell->number);
    return REEFTRACE_CELL_INTEGER;
}

reeftrace_cell_kind reeftrace_cell_is(const reeftrace_table *table, size_t row, const char *column)
{
    return find_cell(table, row, column, &(union reef_cell){0});
}

int64_t reeftrace_cell_integer(const reeftrace_table *table, size_t row, const char *column)
{
    union reef_cell cell;
    return find_cell(table, row, column, &cell) == REEFTRACE_CELL_INTEGER ? cell.change : REEFTRACE_NONE;
}

double reeftrace_cell_real(const reeftrace_table *table, size_t row, const char *column)
{
    union reef_cell cell;
    reeftrace_cell_kind kind = find_cell(table, row, column, &cell);
    return kind == REEFTRACE_CELL_REAL      ? cell.real
           : kind == REEFTRACE_CELL_INTEGER ? (double)cell.change
                                            : NAN;
}

const char *reeftrace_cell_text(const reeftrace_table *table, size_t row, const char *column)
{
    union reef_cell cell;
    return find_cell(table, row, column, &cell) == REEFTRACE_CELL_TEXT ? cell.text : NULL;
}
