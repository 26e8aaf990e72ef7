// The text report: says where the time and the bytes went.
#include "analyzer/clocks/report.h"
#include "analyzer/print.h"
#include "analyzer/print_explanation.h"
#include "analyzer/print_hotspots.h"
#include "analyzer/print_notes.h"
#include "analyzer/screen.h"
#include "analyzer/shorten.h"
#include "analyzer/spread.h"
#include "analyzer/words.h"

static const struct section {
    const char *table;
    const char *title;
    guint rows;
    const char *keys; // NULL for all columns
} sections[] = {
    {"stragglers", "Slower than their like on the same work", 4, NULL},
    {"regions", "Calls on the CPU", 8, NULL},
    {"call_sites", "Where they are made", 3, NULL},
    {"gpus", "GPUs", 4, NULL},
    {"kernels", "GPU kernels", 8,
     "name launches total_ns least_ns least_rank mean_ns most_ns most_rank median_ns p99_ns"},
    {"kernels", "Their launches", 8,
     "name delay_ns block_threads blocks occupancy limiter idle_lanes waves tail"},
    {"kernel_ranges", "Kernels by the range that launched them", 4, NULL},
    {"stalls", "What their warps do", 8, NULL},
    {"flows", "Data flow", 8, NULL},
    {"staging", "Staged through the host: device, host, MPI, host, device", 4, NULL},
    {"unified_memory", "Unified memory", 4,
     "rank address size to_device_bytes to_host_bytes total_ns bouncing_bytes max_moves bounced_bytes where"},
    {"messages", "Messages", 4, NULL},
    {"collectives", "Collectives", 3, NULL},
    {"nccl", "NCCL", 4, NULL},
    {"parallel_regions", "OpenMP parallel regions", 4, NULL},
    {"files", "Files", 4, NULL},
};

static void print_view(FILE *out, const struct reef_table *run)
{
    g_autofree char *ranks = reef_words_for_things(reef_table_get(run, 0, "ranks_analysed").number, "rank");
    g_autofree char *from = reef_words_for_time(reef_table_get(run, 0, "from_ns").number);
    g_autofree char *until = reef_words_for_time(reef_table_get(run, 0, "until_ns").number);
    fprintf(out, "This is only about %s, from %s until %s into the run.\n", ranks, from, until);
}

void reef_print_heading(FILE *out, const struct reef_table *run)
{
    enum { LONGEST_COMMAND = 60 };
    const char *line = reef_table_get(run, 0, "command").text;
    // The program without its folder.
    const char *slash = g_strrstr_len(line, (gssize)strcspn(line, " "), "/");
    g_autofree char *command = reef_printable(slash ? slash + 1 : line);
    g_autofree char *brief = reef_shorten_text(command, LONGEST_COMMAND);
    g_autofree char *ranks = reef_words_for_things(reef_table_get(run, 0, "ranks").number, "rank");
    g_autofree char *hosts = reef_words_for_things(reef_table_get(run, 0, "hosts").number, "host");
    g_autofree char *gpus = reef_words_for_things(reef_table_get(run, 0, "gpus").number, "GPU");
    g_autofree char *duration = reef_words_for_time(reef_table_get(run, 0, "duration_ns").number);
    fprintf(out, "%s: %s on %s", brief, ranks, hosts);
    if (reef_table_get(run, 0, "gpus").number > 0)
        fprintf(out, " with %s", gpus);
    fprintf(out, ", %s\n", duration);
    if (reef_table_get(run, 0, "is_view").number)
        print_view(out, run);
}

static void print_cost(FILE *out, const struct reef_report *report)
{
    const struct reef_table *run = reef_report_find(report, "run");
    const struct reef_table *ranks = reef_report_find(report, "ranks");
    double seconds = (double)MAX(reef_table_get(run, 0, "duration_ns").number, 1) / 1e9;
    double process_ns = 1;
    for (size_t row = 0; row < reef_table_rows(ranks); row++)
        process_ns += (double)reef_table_get(ranks, row, "duration_ns").number;
    uint64_t tracing_ns = reef_table_get(run, 0, "tracing_ns").number;
    g_autofree char *events = reef_words_for_things(reef_table_get(run, 0, "events").number, "event");
    g_autofree char *size = reef_words_for_bytes(reef_table_get(run, 0, "trace_bytes").number);
    if (tracing_ns == REEF_NULL) {
        fprintf(out, "\n%s in %s.\n", events, size);
        return;
    }
    g_autofree char *rate = reef_words_for_bytes(
        (uint64_t)MIN((double)reef_table_get(run, 0, "written_bytes").number / seconds, 1e18));
    g_autofree char *cost = reef_words_for_time(tracing_ns);
    fprintf(out, "\n%s in %s, written at %s/s. Tracing took at least %s (%.2f%% of the run time).\n", events,
            size, rate, cost, 100 * (double)tracing_ns / process_ns);
}

// Turns the table `ranks` on its side, so that it stays five lines long in a job of any size.
static void print_ranks(FILE *out, const struct reef_table *ranks, bool with_spread)
{
    static const struct reef_column columns[] = {
        {"what", REEF_COLUMN_WORD, ""},
        {"total", REEF_COLUMN_AMOUNT, "total"},
        {"least", REEF_COLUMN_AMOUNT, "least"},
        {"least_rank", REEF_COLUMN_NUMBER, "rank"},
        {"mean", REEF_COLUMN_AMOUNT, "mean"},
        {"most", REEF_COLUMN_AMOUNT, "most"},
        {"most_rank", REEF_COLUMN_NUMBER, "rank"},
    };
    static const char *const keys[] = {"duration_ns", "cpu_ns", "mpi_ns", "gpu_busy_ns", "peak_rss"};
    struct reef_report *scratch = reef_report_new();
    struct reef_table *table = reef_report_add(scratch, "ranks", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct reef_column *column = &ranks->columns[reef_table_column(ranks, keys[i])];
        struct reef_spread spread = {0};
        for (size_t row = 0; row < reef_table_rows(ranks); row++) {
            uint64_t amount = reef_table_get(ranks, row, keys[i]).number;
            if (amount != REEF_NULL)
                reef_spread_add_member(&spread, (uint32_t)reef_table_get(ranks, row, "rank").number, amount);
        }
        if (spread.sum == 0)
            continue;
        char *(*words_for)(uint64_t) =
            column->type == REEF_COLUMN_BYTES ? reef_words_for_bytes : reef_words_for_time;
        g_autofree char *total = words_for(spread.sum);
        g_autofree char *least = words_for(spread.least);
        g_autofree char *mean = words_for(spread.sum / spread.ranks);
        g_autofree char *most = words_for(spread.most);
        REEF_ADD_ROW(table, REEF_T(column->heading), REEF_T(total), REEF_T(least), REEF_N(spread.least_rank),
                     REEF_T(mean), REEF_T(most), REEF_N(spread.most_rank));
    }
    fputs("\nRanks\n", out);
    reef_print_table(out, table, NULL, with_spread);
    reef_report_free(scratch);
}

// Kernels and NCCL have sections of their own, and starting and ending MPI shows among the calls.
static bool belongs_in_summary(const struct reef_table *table, size_t row)
{
    if (strcmp(table->name, "regions") == 0)
        return strcmp(reef_table_get(table, row, "on").text, "cpu") == 0;
    if (strcmp(table->name, "flows") == 0)
        return reef_table_get(table, row, "count").number > 0;
    if (strcmp(table->name, "stalls") == 0)
        return reef_table_get(table, row, "share").real >= 0.1;
    if (strcmp(table->name, "collectives") != 0)
        return true;
    const char *name = reef_table_get(table, row, "name").text;
    return g_str_has_prefix(name, "MPI_") && !g_str_has_prefix(name, "MPI_Init") &&
           strcmp(name, "MPI_Finalize") != 0;
}

static bool has_only_synced_file(const struct reef_table *table, const GArray *rows)
{
    for (guint i = 0; strcmp(table->name, "files") == 0 && i < rows->len; i++) {
        guint row = g_array_index(rows, guint, i);
        if (reef_table_get(table, row, "writes").number == 0 &&
            reef_table_get(table, row, "sync_ns").number > 0)
            return true;
    }
    return false;
}

static void print_section(FILE *out, const struct reef_table *table, const struct section *section,
                          bool with_spread)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    size_t count = 0;
    for (guint row = 0; row < reef_table_rows(table); row++)
        if (belongs_in_summary(table, row) && count++ < section->rows)
            g_array_append_val(rows, row);
    if (count == 0)
        return;
    fprintf(out, "\n%s", section->title);
    if (count > rows->len)
        fprintf(out, " (the largest %u of %zu; all with --table %s)", rows->len, count, table->name);
    fputc('\n', out);
    reef_print_columns(out, table, rows, with_spread, section->keys);
    if (has_only_synced_file(table, rows))
        fputs("  Of a file that is written through C's stdio or a mapping, only the time in fsync is seen.\n",
              out);
}

void reef_print_text(FILE *stream, const struct reef_report *report, const char *const *names)
{
    FILE *out = reef_screen_open(stream);
    bool with_spread = reef_table_get(reef_report_find(report, "run"), 0, "ranks").number > 1;
    if (!names || g_strv_contains(names, "stuck"))
        reef_print_hang(out, report);
    reef_print_heading(out, reef_report_find(report, "run"));
    reef_print_verdict(out, report);
    if (!names) {
        reef_print_clocks(out, report);
        reef_print_notes(out, report);
        reef_print_explanation(out, report);
        print_ranks(out, reef_report_find(report, "ranks"), with_spread);
        for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
            print_section(out, reef_report_find(report, sections[i].table), &sections[i], with_spread);
        reef_print_hotspots(out, report, with_spread);
        print_cost(out, report);
    }
    for (; names && *names; names++) {
        const struct reef_table *table = reef_report_find(report, *names);
        fprintf(out, reef_table_rows(table) ? "\n%s\n" : "\n%s: none\n", table->name);
        if (reef_table_rows(table) > 0 && strcmp(table->name, "call_tree") == 0)
            reef_print_call_tree(out, table);
        else if (strcmp(table->name, "advice") == 0)
            reef_print_advice(out, table, SIZE_MAX);
        else if (reef_table_rows(table) > 0)
            reef_print_table(out, table, NULL, with_spread);
    }
    reef_screen_close(out);
}
