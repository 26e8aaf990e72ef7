#include "viz-export/html/tables.h"

#include "archive/keyed.h"
#include "viz-export/html/json.h"

enum { TABLE_BYTES = 400000, MAIN_TABLE_BYTES = 2000000 };

static const char *const type_names[] = {
    [REEF_COLUMN_COUNT] = "count",       [REEF_COLUMN_NUMBER] = "number",
    [REEF_COLUMN_TIME] = "time",         [REEF_COLUMN_BYTES] = "bytes",
    [REEF_COLUMN_RATE] = "rate",         [REEF_COLUMN_ADDRESS] = "address",
    [REEF_COLUMN_FLAG] = "flag",         [REEF_COLUMN_SHARE] = "share",
    [REEF_COLUMN_REAL] = "real",         [REEF_COLUMN_AMOUNT] = "amount",
    [REEF_COLUMN_WORD] = "word",         [REEF_COLUMN_NAME] = "name",
    [REEF_COLUMN_SENTENCE] = "sentence", [REEF_COLUMN_TIME_CHANGE] = "change",
    [REEF_COLUMN_GROWTH] = "growth",
};

static void write_cell(GString *json, const struct reef_column *column, union reef_cell cell)
{
    if (column->type == REEF_COLUMN_NAME)
        reef_json_name(json, NULL, cell.text);
    else if (reef_column_is_text(column))
        reef_json_text(json, NULL, cell.text);
    else if (column->type == REEF_COLUMN_TIME_CHANGE)
        reef_json_signed(json, NULL, cell.change);
    else if (cell.number == REEF_NULL)
        reef_json_literal(json, NULL, "null");
    else if (reef_column_is_real(column))
        reef_json_real(json, NULL, cell.real);
    else
        reef_json_integer(json, NULL, cell.number);
}

static void write_columns(GString *json, const struct reef_table *table)
{
    reef_json_open(json, "columns", '[');
    for (const struct reef_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        reef_json_open(json, NULL, '{');
        reef_json_text(json, "key", column->key);
        reef_json_text(json, "type", type_names[column->type]);
        if (column->heading)
            reef_json_text(json, "heading", column->heading);
        reef_json_close(json, '}');
    }
    reef_json_close(json, ']');
}

static bool is_tree(const struct reef_table *table)
{
    return strcmp(table->name, "call_tree") == 0 || strcmp(table->name, "region_tree") == 0;
}

static int by_total(const void *left, const void *right, void *table)
{
    return reef_compare(reef_table_get(table, *(const guint *)right, "total_ns").number,
                        reef_table_get(table, *(const guint *)left, "total_ns").number);
}

// A tree goes widest first. The sort is stable, so wherever it is cut, each node has its caller.
static GArray *order_rows(const struct reef_table *table)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < reef_table_rows(table); row++)
        g_array_append_val(rows, row);
    if (is_tree(table))
        g_array_sort_with_data(rows, by_total, (void *)table);
    return rows;
}

static size_t room_for(const struct reef_table *table, unsigned thrift)
{
    // The matrix has a bound of its own, and a part of it would mislead.
    if (strcmp(table->name, "matrix") == 0)
        return SIZE_MAX;
    bool is_main = is_tree(table) ||
                   g_strv_contains((const char *const[]){"ranks", "regions", "kernels", NULL}, table->name);
    return (size_t)(is_main ? MAIN_TABLE_BYTES : TABLE_BYTES) >> thrift;
}

static void write_table(GString *json, const struct reef_table *table, size_t room)
{
    g_autoptr(GArray) rows = order_rows(table);
    reef_json_open(json, table->name, '{');
    reef_json_integer(json, "count", rows->len);
    write_columns(json, table);
    reef_json_open(json, "rows", '[');
    gsize start = json->len;
    for (guint i = 0; i < rows->len && json->len - start <= room; i++) {
        const union reef_cell *cells = reef_table_row(table, g_array_index(rows, guint, i));
        reef_json_open(json, NULL, '[');
        for (size_t column = 0; column < table->column_count; column++)
            write_cell(json, &table->columns[column], cells[column]);
        reef_json_close(json, ']');
    }
    reef_json_close(json, ']');
    reef_json_close(json, '}');
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(const struct reef_table *const *)left)->name,
                  (*(const struct reef_table *const *)right)->name);
}

void reef_write_tables(GString *json, const struct reef_report *report, unsigned thrift)
{
    // The report's own order depends on its threads.
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (guint i = 0; i < report->tables->len; i++)
        g_ptr_array_add(tables, report->tables->pdata[i]);
    g_ptr_array_sort(tables, by_name);
    for (guint i = 0; i < tables->len; i++)
        write_table(json, tables->pdata[i], room_for(tables->pdata[i], thrift));
}
