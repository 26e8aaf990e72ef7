#include "analyzer/print.h"

#include <inttypes.h>
#include <jansson.h>

enum { SCHEMA = 1 };

// A table may have millions of rows, but few different texts. Each is encoded once.
struct printer {
    FILE *out;
    GHashTable *encoded; // by the text's address
};

// Takes over the value. Free the result with free.
static char *encode(json_t *value)
{
    char *text =
        json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REEF_REAL_DIGITS));
    json_decref(value);
    return text;
}

static void print_text(const struct printer *printer, const char *text)
{
    char *encoded = g_hash_table_lookup(printer->encoded, text);
    if (!encoded) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_hash_table_insert(printer->encoded, (void *)text, encoded = encode(json_string(valid)));
    }
    fputs_unlocked(encoded, printer->out);
}

// JSON has no word for what is not finite.
static void print_real(FILE *out, double real)
{
    char *encoded = encode(json_real(real));
    fputs_unlocked(encoded ? encoded : "null", out);
    free(encoded);
}

static void print_cell(const struct printer *printer, const struct reef_column *column, union reef_cell cell)
{
    if (reef_column_is_text(column))
        print_text(printer, cell.text);
    else if (column->type == REEF_COLUMN_TIME_CHANGE)
        fprintf(printer->out, "%" PRId64, cell.change);
    else if (cell.number == REEF_NULL)
        fputs_unlocked("null", printer->out);
    else if (reef_column_is_real(column))
        print_real(printer->out, cell.real);
    else if (column->type == REEF_COLUMN_FLAG)
        fputs_unlocked(cell.number ? "true" : "false", printer->out);
    else
        fprintf(printer->out, "%" PRIu64, MIN(cell.number, INT64_MAX));
}

static void print_row(const struct printer *printer, const struct reef_table *table, size_t row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        fputs_unlocked(i ? ", \"" : "{\"", printer->out);
        fputs_unlocked(table->columns[i].key, printer->out);
        fputs_unlocked("\": ", printer->out);
        print_cell(printer, &table->columns[i], reef_table_row(table, row)[i]);
    }
    fputc_unlocked('}', printer->out);
}

static void print_table(const struct printer *printer, const struct reef_table *table)
{
    size_t rows = reef_table_rows(table);
    fprintf(printer->out, ",\n  \"%s\": [", table->name);
    for (size_t row = 0; row < rows; row++) {
        fputs_unlocked(row ? ",\n    " : "\n    ", printer->out);
        print_row(printer, table, row);
    }
    fputs(rows ? "\n  ]" : "]", printer->out);
    g_hash_table_remove_all(printer->encoded);
}

void reef_print_json(FILE *out, const struct reef_report *report, const char *const *names)
{
    g_autoptr(GHashTable) encoded = g_hash_table_new_full(NULL, NULL, NULL, free);
    const struct printer printer = {out, encoded};
    fprintf(out, "{\n  \"schema\": %d,\n  \"run\": ", SCHEMA);
    print_row(&printer, reef_report_find(report, "run"), 0);
    for (const char *const *name = report->names; *name; name++) {
        const struct reef_table *table = reef_report_find(report, *name);
        bool must_be_told = strcmp(*name, "losses") == 0 && reef_table_rows(table) > 0;
        if (strcmp(*name, "run") != 0 && (!names || g_strv_contains(names, *name) || must_be_told))
            print_table(&printer, table);
    }
    fputs("\n}\n", out);
}
