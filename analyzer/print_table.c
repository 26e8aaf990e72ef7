#include "analyzer/print.h"
#include "analyzer/shorten.h"
#include "analyzer/words.h"

#include <inttypes.h>

enum { LONGEST_NAME = 80 };

static char *words_for(const struct reef_column *column, union reef_cell cell)
{
    if (reef_column_is_text(column)) {
        g_autofree char *printable = reef_printable(cell.text);
        return column->type == REEF_COLUMN_SENTENCE ? g_steal_pointer(&printable)
                                                    : reef_shorten_name(printable, LONGEST_NAME);
    }
    if (column->type == REEF_COLUMN_TIME_CHANGE) {
        g_autofree char *time = reef_words_for_time(cell.change < 0 ? -cell.number : cell.number);
        return g_strconcat(cell.change < 0 ? "-" : cell.change > 0 ? "+" : "", time, NULL);
    }
    if (cell.number == REEF_NULL)
        return g_strdup("-");
    switch (column->type) {
    case REEF_COLUMN_TIME:
        return reef_words_for_time(cell.number);
    case REEF_COLUMN_BYTES:
        return reef_words_for_bytes(cell.number);
    case REEF_COLUMN_COUNT:
        return reef_words_for_count(cell.number);
    case REEF_COLUMN_RATE: {
        g_autofree char *bytes = reef_words_for_bytes(cell.number);
        return g_strconcat(bytes, "/s", NULL);
    }
    case REEF_COLUMN_ADDRESS:
        return g_strdup_printf("0x%" PRIx64, cell.number);
    case REEF_COLUMN_SHARE:
        return g_strdup_printf(cell.real > 0 && cell.real < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * cell.real);
    case REEF_COLUMN_REAL:
        return g_strdup_printf("%.*f", ABS(cell.real) < 0.01 ? 4 : ABS(cell.real) < 100 ? 2 : 0, cell.real);
    case REEF_COLUMN_GROWTH:
        return g_strdup_printf(ABS(cell.real) < 0.0995 ? "%+.1f%%" : "%+.0f%%", 100 * cell.real);
    case REEF_COLUMN_FLAG:
        return g_strdup(cell.number ? "yes" : "no");
    default:
        return g_strdup_printf("%" PRIu64, cell.number);
    }
}

// The columns to show, the long texts last so that they push nothing off the screen.
static size_t choose_columns(const struct reef_table *table, bool with_spread, size_t *shown)
{
    size_t count = 0;
    for (int is_long = 0; is_long <= 1; is_long++) {
        for (size_t i = 0; i < table->column_count; i++) {
            const struct reef_column *column = &table->columns[i];
            bool is_wanted = column->heading &&
                             (with_spread || !g_regex_match_simple("^(least|mean|most)", column->key, 0, 0));
            if (is_wanted && (column->type >= REEF_COLUMN_NAME) == is_long)
                shown[count++] = i;
        }
    }
    return count;
}

static size_t find_columns(const struct reef_table *table, const char *keys, bool with_spread, size_t *shown)
{
    g_auto(GStrv) wanted = g_strsplit(keys, " ", -1);
    size_t count = choose_columns(table, with_spread, shown);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (g_strv_contains((const char *const *)wanted, table->columns[shown[i]].key))
            shown[kept++] = shown[i];
    return kept;
}

// Line 0 holds the headings.
static char *words_at(const struct reef_table *table, const GArray *rows, size_t line, size_t column)
{
    if (line == 0)
        return g_strdup(table->columns[column].heading);
    size_t row = rows ? g_array_index(rows, guint, line - 1) : line - 1;
    return words_for(&table->columns[column], reef_table_row(table, row)[column]);
}

void reef_print_table(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread)
{
    reef_print_columns(out, table, rows, with_spread, NULL);
}

void reef_print_columns(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread,
                        const char *keys)
{
    g_autofree size_t *shown = g_new(size_t, table->column_count);
    g_autofree size_t *widths = g_new0(size_t, table->column_count);
    size_t count =
        keys ? find_columns(table, keys, with_spread, shown) : choose_columns(table, with_spread, shown);
    size_t lines = 1 + (rows ? rows->len : reef_table_rows(table));
    for (size_t line = 0; line < lines; line++) {
        for (size_t i = 0; i < count; i++) {
            g_autofree char *words = words_at(table, rows, line, shown[i]);
            widths[i] = MAX(widths[i], reef_text_width(words));
        }
    }
    for (size_t line = 0; line < lines; line++) {
        for (size_t i = 0; i < count; i++) {
            g_autofree char *words = words_at(table, rows, line, shown[i]);
            int padding = (int)(widths[i] - reef_text_width(words));
            if (table->columns[shown[i]].type >= REEF_COLUMN_WORD)
                fprintf(out, "  %s%*s", words, i + 1 < count ? padding : 0, "");
            else
                fprintf(out, "  %*s%s", padding, "", words);
        }
        fputc('\n', out);
    }
}
