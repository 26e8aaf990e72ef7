// A comparison as text: the two runs, what changed in the set-up, and the largest changes in time.
#include "analyzer/print.h"
#include "analyzer/screen.h"

#include "analyzer/diff/diff.h"
#include "analyzer/words.h"

enum { MOST_FACTS = 20, LONGEST_VALUE = 200, LINE = 100, NEGLIGIBLE_PARTS = 1000 };

static const struct section {
    const char *table;
    const char *title;
    guint rows;
} sections[] = {
    {"critical_path", "Critical path", 5}, {"waits", "Waits", 4},     {"kernels", "GPU kernels", 6},
    {"regions", "Calls on the CPU", 8},    {"flows", "Data flow", 6}, {"hotspots", "Hot functions", 4},
};

void reef_print_sides(FILE *out, const struct reef_side sides[REEF_SIDES])
{
    for (int side = 0; side < REEF_SIDES; side++) {
        g_autofree char *path = reef_printable(sides[side].path);
        fprintf(out, side == REEF_BEFORE ? "Before, in %s: " : "After, in %s: ", path);
        reef_print_heading(out, reef_report_find(sides[side].report, "run"));
        if (reef_table_rows(reef_report_find(sides[side].report, "losses")) > 0)
            reef_print_verdict(out, sides[side].report);
    }
}

static char *words_for_value(const char *value, bool is_absent)
{
    g_autofree char *printable = reef_printable(is_absent ? "(none)" : value[0] ? value : "\"\"");
    if (g_utf8_strlen(printable, -1) <= LONGEST_VALUE)
        return g_steal_pointer(&printable);
    *g_utf8_offset_to_pointer(printable, LONGEST_VALUE) = 0;
    return g_strconcat(printable, "...", NULL);
}

static void print_fact(FILE *out, const struct reef_table *setup, size_t row)
{
    const char *change = reef_table_get(setup, row, "change").text;
    g_autofree char *name = reef_printable(reef_table_get(setup, row, "name").text);
    g_autofree char *before =
        words_for_value(reef_table_get(setup, row, "before").text, strcmp(change, "added") == 0);
    g_autofree char *after =
        words_for_value(reef_table_get(setup, row, "after").text, strcmp(change, "removed") == 0);
    const char *kind = reef_table_get(setup, row, "kind").text;
    if (strcmp(change, "unknown") == 0)
        fprintf(out, "  %-9s %s: %s before, %s after\n", kind, name, before, after);
    else if (strlen(name) + strlen(before) + strlen(after) <= LINE)
        fprintf(out, "  %-9s %s: %s -> %s\n", kind, name, before, after);
    else
        fprintf(out, "  %-9s %s:\n%15s%s\n%15s%s\n", kind, name, "", before, "-> ", after);
}

static void print_setup(FILE *out, const struct reef_table *setup, size_t most)
{
    size_t rows = reef_table_rows(setup);
    fputs(rows ? "\nWhat changed in the set-up\n" : "\nThe set-up is the same.\n", out);
    for (size_t row = 0; row < MIN(rows, most); row++)
        print_fact(out, setup, row);
    if (rows > most)
        fprintf(out, "  ... and %zu more: see --table setup\n", rows - most);
}

static void print_duration(FILE *out, const struct reef_table *run)
{
    int64_t change = reef_table_get(run, 0, "change_ns").change;
    union reef_cell growth = reef_table_get(run, 0, "growth");
    g_autofree char *time = reef_words_for_time((uint64_t)ABS(change));
    if (change == 0)
        fputs("\nThe two runs take the same time.", out);
    else if (growth.number == REEF_NULL)
        fprintf(out, "\nThe run takes %s longer.", time);
    else
        fprintf(out, "\nThe run takes %s %s (%+.1f%%).", time, change > 0 ? "longer" : "less",
                100 * growth.real);
    fputs(" Off the critical path, times are the mean of a rank.\n", out);
}

static void print_section(FILE *out, const struct reef_table *table, const struct section *section,
                          uint64_t negligible_ns)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < reef_table_rows(table) && rows->len < section->rows; row++) {
        int64_t change = reef_table_get(table, row, "change_ns").change;
        bool is_shown_elsewhere =
            strcmp(table->name, "regions") == 0 && strcmp(reef_table_get(table, row, "on").text, "gpu") == 0;
        if ((uint64_t)ABS(change) > negligible_ns && !is_shown_elsewhere)
            g_array_append_val(rows, row);
    }
    if (rows->len == 0)
        return;
    fprintf(out, "\n%s", section->title);
    if (rows->len < reef_table_rows(table))
        fprintf(out, " (the largest changes; all with --table %s)", table->name);
    fputc('\n', out);
    reef_print_table(out, table, rows, false);
}

void reef_print_diff(FILE *stream, const struct reef_report *diff, const struct reef_side sides[REEF_SIDES],
                     const char *const *names)
{
    FILE *out = reef_screen_open(stream);
    const struct reef_table *run = reef_report_find(diff, "run");
    reef_print_sides(out, sides);
    if (!names || g_strv_contains(names, "setup"))
        print_setup(out, reef_report_find(diff, "setup"), names ? SIZE_MAX : MOST_FACTS);
    print_duration(out, run);
    uint64_t shorter_ns =
        MIN(reef_table_get(run, 0, "before_ns").number, reef_table_get(run, 0, "after_ns").number);
    for (size_t i = 0; !names && i < G_N_ELEMENTS(sections); i++)
        print_section(out, reef_report_find(diff, sections[i].table), &sections[i],
                      shorter_ns / NEGLIGIBLE_PARTS);
    for (; names && *names; names++) {
        const struct reef_table *table = reef_report_find(diff, *names);
        if (strcmp(*names, "setup") == 0)
            continue;
        fprintf(out, reef_table_rows(table) ? "\n%s\n" : "\n%s: none\n", table->name);
        if (reef_table_rows(table) > 0)
            reef_print_table(out, table, NULL, false);
    }
    reef_screen_close(out);
}
