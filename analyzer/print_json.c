#include "analyzer/print.h"

#include <jansson.h>

enum { SCHEMA = 1 };

static json_t *value_of(const struct reef_column *column, union reef_cell cell)
{
    if (reef_column_is_text(column)) {
        g_autofree char *valid = g_utf8_make_valid(cell.text, -1);
        return json_string(valid);
    }
    if (column->type == REEF_COLUMN_TIME_CHANGE)
        return json_integer(cell.change);
    if (cell.number == REEF_NULL)
        return json_null();
    if (reef_column_is_real(column))
        return json_real(cell.real);
    return column->type == REEF_COLUMN_FLAG ? json_boolean(cell.number)
                                            : json_integer((json_int_t)MIN(cell.number, INT64_MAX));
}

// One row at a time, so that a large table is never held twice.
static void print_row(FILE *out, const struct reef_table *table, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        json_object_set_new(object, table->columns[i].key,
                            value_of(&table->columns[i], reef_table_row(table, row)[i]));
    json_dumpf(object, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REEF_REAL_DIGITS));
    json_decref(object);
}

static void print_table(FILE *out, const struct reef_table *table)
{
    size_t rows = reef_table_rows(table);
    fprintf(out, ",\n  \"%s\": [", table->name);
    for (size_t row = 0; row < rows; row++) {
        fputs(row ? ",\n    " : "\n    ", out);
        print_row(out, table, row);
    }
    fputs(rows ? "\n  ]" : "]", out);
}

void reef_print_json(FILE *out, const struct reef_report *report, const char *const *names)
{
    fprintf(out, "{\n  \"schema\": %d,\n  \"run\": ", SCHEMA);
    print_row(out, reef_report_find(report, "run"), 0);
    for (const char *const *name = report->names; *name; name++) {
        const struct reef_table *table = reef_report_find(report, *name);
        bool must_be_told = strcmp(*name, "losses") == 0 && reef_table_rows(table) > 0;
        if (strcmp(*name, "run") != 0 && (!names || g_strv_contains(names, *name) || must_be_told))
            print_table(out, table);
    }
    fputs("\n}\n", out);
}
