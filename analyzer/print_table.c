#include "analyzer/print.h"
#include "analyzer/screen.h"
#include "analyzer/shorten.h"
#include "analyzer/words.h"

#include <inttypes.h>

enum { LONGEST_NAME = 80, SHORTEST_NAME = 24, GAP = 2 };

static char *words_for(const struct reef_column *column, union reef_cell cell, size_t longest_name)
{
    if (reef_column_is_text(column)) {
        g_autofree char *printable = reef_printable(cell.text);
        return column->type == REEF_COLUMN_SENTENCE ? g_steal_pointer(&printable)
                                                    : reef_shorten_name(printable, longest_name);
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

struct layout {
    const struct reef_table *table;
    const GArray *rows;
    size_t count;
    size_t *shown; // indexes into the table's columns
    size_t *widths;
    size_t longest_name;
};

static const struct reef_column *column_at(const struct layout *layout, size_t i)
{
    return &layout->table->columns[layout->shown[i]];
}

static bool is_long(const struct reef_column *column)
{
    return column->type >= REEF_COLUMN_NAME;
}

static bool is_spread(const struct reef_column *column)
{
    return g_regex_match_simple("^(least|mean|most)", column->key, 0, 0);
}

// The long texts come last, so that they push nothing off the screen.
static void choose_columns(struct layout *layout, bool with_spread, const char *keys)
{
    g_auto(GStrv) wanted = keys ? g_strsplit(keys, " ", -1) : NULL;
    for (int takes_long = 0; takes_long <= 1; takes_long++) {
        for (size_t i = 0; i < layout->table->column_count; i++) {
            const struct reef_column *column = &layout->table->columns[i];
            if (column->heading && is_long(column) == takes_long && (with_spread || !is_spread(column)) &&
                (!wanted || g_strv_contains((const char *const *)wanted, column->key)))
                layout->shown[layout->count++] = i;
        }
    }
}

static size_t count_lines(const struct layout *layout)
{
    return 1 + (layout->rows ? layout->rows->len : reef_table_rows(layout->table));
}

// Line 0 holds the headings.
static char *words_at(const struct layout *layout, size_t line, size_t i)
{
    if (line == 0)
        return g_strdup(column_at(layout, i)->heading);
    size_t row = layout->rows ? g_array_index(layout->rows, guint, line - 1) : line - 1;
    return words_for(column_at(layout, i), reef_table_row(layout->table, row)[layout->shown[i]],
                     layout->longest_name);
}

static void measure(struct layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        layout->widths[i] = 0;
        for (size_t line = 0; line < count_lines(layout); line++) {
            g_autofree char *words = words_at(layout, line, i);
            layout->widths[i] = MAX(layout->widths[i], reef_text_width(words));
        }
    }
}

// With names cut to that length. The screen can break a sentence in the last column.
static size_t width_with(const struct layout *layout, size_t longest_name)
{
    size_t width = 0;
    for (size_t i = 0; i < layout->count; i++) {
        enum reef_column_type type = column_at(layout, i)->type;
        size_t most = type == REEF_COLUMN_NAME                                 ? longest_name
                      : type == REEF_COLUMN_SENTENCE && i + 1 == layout->count ? SHORTEST_NAME
                                                                               : SIZE_MAX;
        width += GAP + MIN(layout->widths[i], most);
    }
    return width;
}

static void leave_out(struct layout *layout, size_t i)
{
    layout->count--;
    memmove(&layout->shown[i], &layout->shown[i + 1], (layout->count - i) * sizeof *layout->shown);
    memmove(&layout->widths[i], &layout->widths[i + 1], (layout->count - i) * sizeof *layout->widths);
    reef_screen_note_cut();
}

// The spread goes first, then numbers from the right. Names get the room that is left.
static void fit(struct layout *layout, size_t width)
{
    bool drops_spread = width_with(layout, SHORTEST_NAME) > width;
    for (size_t i = layout->count; drops_spread && i-- > 0;)
        if (is_spread(column_at(layout, i)))
            leave_out(layout, i);
    for (size_t i = layout->count; i-- > 1 && width_with(layout, SHORTEST_NAME) > width;)
        if (!is_long(column_at(layout, i)))
            leave_out(layout, i);
    while (layout->longest_name > SHORTEST_NAME && width_with(layout, layout->longest_name) > width)
        layout->longest_name--;
    if (layout->longest_name < LONGEST_NAME)
        measure(layout);
}

void reef_print_table(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread)
{
    reef_print_columns(out, table, rows, with_spread, NULL);
}

void reef_print_columns(FILE *out, const struct reef_table *table, const GArray *rows, bool with_spread,
                        const char *keys)
{
    g_autofree size_t *shown = g_new(size_t, table->column_count);
    g_autofree size_t *widths = g_new(size_t, table->column_count);
    struct layout layout = {table, rows, 0, shown, widths, LONGEST_NAME};
    choose_columns(&layout, with_spread, keys);
    measure(&layout);
    fit(&layout, reef_screen_width(out));
    for (size_t line = 0; line < count_lines(&layout); line++) {
        for (size_t i = 0; i < layout.count; i++) {
            g_autofree char *words = words_at(&layout, line, i);
            int padding = (int)(widths[i] - reef_text_width(words));
            if (column_at(&layout, i)->type >= REEF_COLUMN_WORD)
                fprintf(out, "  %s%*s", words, i + 1 < layout.count ? padding : 0, "");
            else
                fprintf(out, "  %*s%s", padding, "", words);
        }
        fputc('\n', out);
    }
}
