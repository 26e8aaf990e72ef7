#include "analyzer/print.h"

#include <inttypes.h>

static void print_text(FILE *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool needs_quotes = strpbrk(valid, ",\"\r\n");
    if (needs_quotes)
        fputc('"', out);
    // A spreadsheet would run a cell that starts like a formula.
    if (valid[0] && strchr("=+-@\t\r", valid[0]))
        fputc('\'', out);
    for (const char *at = valid; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (needs_quotes)
        fputc('"', out);
}

static void print_cell(FILE *out, const struct reef_column *column, union reef_cell cell)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (reef_column_is_text(column))
        print_text(out, cell.text);
    else if (column->type == REEF_COLUMN_TIME_CHANGE)
        fprintf(out, "%" PRId64, cell.change);
    else if (column->type == REEF_COLUMN_FLAG)
        fputs(cell.number ? "true" : "false", out);
    else if (cell.number != REEF_NULL && reef_column_is_real(column))
        fputs(g_ascii_formatd(digits, sizeof digits, "%." G_STRINGIFY(REEF_REAL_DIGITS) "g", cell.real), out);
    else if (cell.number != REEF_NULL)
        fprintf(out, "%" PRIu64, cell.number);
}

void reef_print_csv(FILE *out, const struct reef_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        fprintf(out, "%s%c", table->columns[i].key, i + 1 < table->column_count ? ',' : '\n');
    for (size_t row = 0; row < reef_table_rows(table); row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            print_cell(out, &table->columns[i], reef_table_row(table, row)[i]);
            fputc(i + 1 < table->column_count ? ',' : '\n', out);
        }
    }
}
