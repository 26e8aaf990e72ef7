#include "analyzer/print_hotspots.h"

#include "analyzer/print.h"
#include "analyzer/shorten.h"
#include "analyzer/words.h"

enum { MOST_FUNCTIONS = 4, LONGEST_NAME = 56, LONGEST_FILE = 22 };
#define LEAST_DETAILED_SHARE 0.02

static const struct reef_column columns[] = {
    {"self_ns", REEF_COLUMN_TIME, "self"},      {"share", REEF_COLUMN_SHARE, "share"},
    {"total_ns", REEF_COLUMN_TIME, "total"},    {"mean_ns", REEF_COLUMN_TIME, "mean"},
    {"most_ns", REEF_COLUMN_TIME, "most"},      {"most_rank", REEF_COLUMN_NUMBER, "rank"},
    {"what", REEF_COLUMN_SENTENCE, "function"},
};
enum { COLUMNS = G_N_ELEMENTS(columns) };

static void copy_row(struct reef_table *to, const struct reef_table *from, size_t row, const char *what)
{
    union reef_cell cells[COLUMNS] = {[COLUMNS - 1] = REEF_T(what)};
    for (size_t i = 0; i + 1 < COLUMNS; i++)
        cells[i] = reef_table_get(from, row, columns[i].key);
    reef_table_add(to, cells, COLUMNS);
}

static char *brief(const char *text, size_t limit)
{
    g_autofree char *printable = reef_printable(text);
    return reef_shorten_name(printable, limit);
}

// NULL if it has no line.
static char *words_for_line(const struct reef_table *table, size_t row)
{
    uint64_t line = reef_table_get(table, row, "line").number;
    g_autofree char *file = g_path_get_basename(reef_table_get(table, row, "file").text);
    g_autofree char *short_file = brief(file, LONGEST_FILE);
    return line == REEF_NULL ? NULL : g_strdup_printf("%s:%" G_GUINT64_FORMAT, short_file, line);
}

// MPI spins while it waits, in functions whose names do not tell.
static bool is_mostly_in_mpi(const struct reef_table *tree, const struct reef_table *hotspots, size_t hotspot)
{
    const char *function = reef_table_get(hotspots, hotspot, "function").text;
    size_t name_column = reef_table_column(tree, "function");
    size_t depth_column = reef_table_column(tree, "depth");
    uint64_t mpi_depth = UINT64_MAX;
    uint64_t in_mpi_ns = 0;
    for (size_t row = 0; row < reef_table_rows(tree); row++) {
        const char *name = reef_table_row(tree, row)[name_column].text;
        uint64_t depth = reef_table_row(tree, row)[depth_column].number;
        if (depth <= mpi_depth)
            mpi_depth = g_str_has_prefix(name + (name[0] == 'P'), "MPI_") ? depth : UINT64_MAX;
        else if (strcmp(name, function) == 0)
            in_mpi_ns += reef_table_get(tree, row, "self_ns").number;
    }
    return in_mpi_ns > reef_table_get(hotspots, hotspot, "self_ns").number / 2;
}

static void add_function(struct reef_table *section, const struct reef_table *hotspots, size_t row,
                         bool in_mpi)
{
    const char *function = reef_table_get(hotspots, row, "function").text;
    const char *module = reef_table_get(hotspots, row, "module").text;
    g_autofree char *line = words_for_line(hotspots, row);
    // Without a library's version.
    const char *version = strlen(module) > LONGEST_FILE ? strstr(module, ".so.") : NULL;
    g_autofree char *plain_module =
        version ? g_strndup(module, (size_t)(version - module) + strlen(".so")) : g_strdup(module);
    g_autofree char *short_module = brief(plain_module, LONGEST_FILE);
    bool has_where =
        line || !(module[0] == 0 || (g_str_has_prefix(function, module) && function[strlen(module)] == '+'));
    g_autofree char *where = in_mpi      ? g_strdup("  (in MPI)")
                             : has_where ? g_strdup_printf("  (%s)", line ? line : short_module)
                                         : g_strdup("");
    g_autofree char *name = brief(function, LONGEST_NAME - (size_t)g_utf8_strlen(where, -1));
    g_autofree char *what = g_strconcat(name, where, NULL);
    copy_row(section, hotspots, row, what);
}

static void add_hottest(struct reef_table *section, const struct reef_table *hotspots, size_t function,
                        const struct reef_table *details, const char *kind)
{
    for (size_t row = 0; row < reef_table_rows(details); row++) {
        if (reef_table_get(details, row, "share").real < LEAST_DETAILED_SHARE)
            return;
        g_autofree char *line = words_for_line(details, row);
        if (!line ||
            strcmp(reef_table_get(details, row, "function").text,
                   reef_table_get(hotspots, function, "function").text) != 0 ||
            strcmp(reef_table_get(details, row, "module").text,
                   reef_table_get(hotspots, function, "module").text) != 0)
            continue;
        g_autofree char *what = g_strdup_printf("  %s %s", kind, line);
        copy_row(section, details, row, what);
        return;
    }
}

void reef_print_hotspots(FILE *out, const struct reef_report *report, bool with_spread)
{
    const struct reef_table *hotspots = reef_report_find(report, "hotspots");
    size_t count = 0;
    uint64_t samples = 0;
    for (; count < reef_table_rows(hotspots) && reef_table_get(hotspots, count, "self_ns").number > 0;
         count++) {
        uint64_t more = reef_table_get(hotspots, count, "samples").number;
        samples = more == REEF_NULL ? REEF_NULL : samples + more;
    }
    if (samples == 0)
        return;
    struct reef_report *scratch = reef_report_new();
    struct reef_table *section = reef_report_add(scratch, "hotspots", columns, COLUMNS);
    for (size_t row = 0; row < MIN(count, MOST_FUNCTIONS); row++) {
        bool in_mpi = is_mostly_in_mpi(reef_report_find(report, "call_tree"), hotspots, row);
        add_function(section, hotspots, row, in_mpi);
        if (row == 0 && !in_mpi) {
            add_hottest(section, hotspots, row, reef_report_find(report, "hot_loops"), "loop at");
            add_hottest(section, hotspots, row, reef_report_find(report, "hot_lines"), "line");
        }
    }
    g_autofree char *basis =
        samples == REEF_NULL ? g_strdup("samples") : reef_words_for_things(samples, "sample");
    fprintf(out, "\nCPU hotspots, from %s", basis);
    if (count > MOST_FUNCTIONS)
        fprintf(out, " (the largest %d of %zu; all with --table hotspots)", MOST_FUNCTIONS, count);
    fputc('\n', out);
    reef_print_table(out, section, NULL, with_spread);
    reef_report_free(scratch);
}

void reef_print_call_tree(FILE *out, const struct reef_table *tree)
{
    enum { DEEPEST_INDENT = 60 };
    static const struct reef_column shown[] = {
        {"total_ns", REEF_COLUMN_TIME, "total"},
        {"self_ns", REEF_COLUMN_TIME, "self"},
        {"what", REEF_COLUMN_SENTENCE, "function"},
    };
    struct reef_report *scratch = reef_report_new();
    struct reef_table *table = reef_report_add(scratch, tree->name, shown, G_N_ELEMENTS(shown));
    for (size_t row = 0; row < reef_table_rows(tree); row++) {
        int indent = (int)MIN(reef_table_get(tree, row, "depth").number, DEEPEST_INDENT);
        g_autofree char *name = brief(reef_table_get(tree, row, "function").text, LONGEST_NAME);
        g_autofree char *what = g_strdup_printf("%*s%s", indent, "", name);
        REEF_ADD_ROW(table, reef_table_get(tree, row, "total_ns"), reef_table_get(tree, row, "self_ns"),
                     REEF_T(what));
    }
    reef_print_table(out, table, NULL, false);
    reef_report_free(scratch);
}
