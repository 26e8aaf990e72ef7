#include "analyzer/table.h"

#include "analyzer/store/carrier.h"
#include "analyzer/store/shared_sort.h"

// clang-format off
const char *const reef_table_names[] = {
    "run", "losses", "stuck", "awaited",
    "advice", "what_if", "critical_path", "path_names", "waits", "wait_causes",
    "efficiency", "efficiency_over_time", "steps",
    "ranks", "stragglers", "threads", "regions", "call_sites",
    "hotspots", "hot_lines", "hot_loops", "call_tree",
    "gpus", "kernels", "kernel_ranges", "stalls",
    "flows", "rank_flows", "device_flows", "allocation_flows", "flow_sizes", "staging", "unified_memory", "allocations",
    "messages", "collectives", "nccl",
    "parallel_regions", "parallel_work", "files",
    "counters", "setup", "clocks",
    NULL,
};
// clang-format on

static void free_table(void *data)
{
    struct reef_table *table = data;
    g_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

struct reef_report *reef_report_new(void)
{
    struct reef_report *report = g_new(struct reef_report, 1);
    report->tables = g_ptr_array_new_with_free_func(free_table);
    report->names = reef_table_names;
    report->threads = 1;
    return report;
}

void reef_report_free(struct reef_report *report)
{
    g_ptr_array_unref(report->tables);
    g_free(report);
}

struct reef_table *reef_report_add(struct reef_report *report, const char *name,
                                   const struct reef_column *columns, size_t column_count)
{
    struct reef_table *table = g_new(struct reef_table, 1);
    *table = (struct reef_table){name,
                                 columns,
                                 column_count,
                                 g_array_new(FALSE, FALSE, (guint)(column_count * sizeof(union reef_cell))),
                                 g_string_chunk_new(1024),
                                 report->threads};
    g_ptr_array_add(report->tables, table);
    return table;
}

struct reef_table *reef_report_find(const struct reef_report *report, const char *name)
{
    for (guint i = 0; i < report->tables->len; i++)
        if (strcmp(((struct reef_table *)report->tables->pdata[i])->name, name) == 0)
            return report->tables->pdata[i];
    g_error("no table %s", name);
}

size_t reef_table_column(const struct reef_table *table, const char *key)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].key, key) == 0)
            return i;
    g_error("no column %s in %s", key, table->name);
}

void reef_table_add(struct reef_table *table, const union reef_cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    g_array_append_vals(table->cells, cells, 1);
    union reef_cell *row = &g_array_index(table->cells, union reef_cell, (table->cells->len - 1) * count);
    for (size_t i = 0; i < count; i++) {
        if (!reef_column_is_text(&table->columns[i]))
            continue;
        const char *above = table->cells->len > 1 ? (row - count)[i].text : NULL;
        bool repeats = above && strcmp(above, row[i].text) == 0;
        row[i].text = repeats ? above : g_string_chunk_insert_const(table->texts, row[i].text);
    }
}

static void carry_rows(struct reef_carrier *carrier, void *context, uint32_t member)
{
    (void)member;
    struct reef_table *table = context;
    size_t rows = reef_table_rows(table);
    REEF_CARRY(carrier, &rows);
    g_autofree union reef_cell *cells = g_new(union reef_cell, table->column_count);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            cells[i] = carrier->unpacks ? (union reef_cell){0} : reef_table_row(table, row)[i];
            if (reef_column_is_text(&table->columns[i]))
                reef_carry_text(carrier, &cells[i].text);
            else
                REEF_CARRY(carrier, &cells[i]);
        }
        if (carrier->unpacks)
            reef_table_add(table, cells, table->column_count);
    }
}

void reef_table_gather(struct reef_table *table)
{
    reef_carry_to_chief(carry_rows, table);
}

struct order {
    const struct reef_table *table;
    size_t column;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct order *order = context;
    const union reef_cell *a = left;
    const union reef_cell *b = right;
    if (a[order->column].number != b[order->column].number)
        return a[order->column].number > b[order->column].number ? -1 : 1;
    for (size_t i = 0; i < order->table->column_count; i++) {
        int difference = reef_column_is_text(&order->table->columns[i])
                             ? strcmp(a[i].text, b[i].text)
                             : (a[i].number > b[i].number) - (a[i].number < b[i].number);
        if (difference)
            return difference;
    }
    return 0;
}

void reef_table_sort(struct reef_table *table, const char *key)
{
    reef_sort_on_threads(table->cells, compare_rows, &(struct order){table, reef_table_column(table, key)},
                         table->threads);
}
