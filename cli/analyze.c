// The commands `analyze` and `check`.
#include "analyzer/clocks/correct.h"
#include "analyzer/print.h"
#include "analyzer/screen.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/request.h"
#include "cli/what_if.h"
#include "viz-export/html/page.h"

static bool has_region(const struct reef_trace *trace, const char *name)
{
    for (guint i = 0; i < trace->regions->len; i++)
        if (reef_goes_by(reef_region_at(trace, i)->name, name))
            return true;
    return false;
}

// NULL after saying why.
static struct reef_report *answer(const struct reef_trace *trace, struct reef_question question,
                                  struct reef_page *page)
{
    if (question.step && !has_region(trace, question.step)) {
        reef_refuse("--step %s: %s has no such region; --table regions lists them", question.step,
                    trace->path);
        return NULL;
    }
    uint32_t named = 0;
    question.named_changes = &named;
    struct reef_report *report = reef_page_analyze(page, trace, &question);
    for (unsigned i = 0; report && i < question.change_count; i++) {
        const struct reef_change *change = &question.changes[i];
        if (change->kind != REEF_CHANGE_SPEED || named >> i & 1)
            continue;
        reef_refuse("--what-if %s: %s has no kernel, region or sampled function named %s", change->text,
                    trace->path, change->name);
        g_clear_pointer(&report, reef_report_free);
    }
    return report;
}

static struct reef_report *analyze_path(const char *path, int threads, bool corrects_clocks,
                                        struct reef_question question, struct reef_page *page)
{
    struct reef_trace *trace =
        reef_threads_are_valid(threads) ? reef_open_or_refuse(path, (unsigned)threads) : NULL;
    question.threads = (unsigned)threads;
    if (trace && corrects_clocks)
        reef_correct_clocks(trace, question.threads);
    struct reef_report *report = trace ? answer(trace, question, page) : NULL;
    reef_trace_free(trace);
    return report;
}

static void print_report(FILE *out, const struct reef_report *report, const char *format,
                         const char *const *tables)
{
    if (strcmp(format, "json") == 0) {
        reef_print_json(out, report, tables);
    } else if (strcmp(format, "csv") == 0 && tables) {
        // CSV has no room for the losses.
        if (reef_table_rows(reef_report_find(report, "losses")) > 0)
            reef_print_verdict(stderr, report);
        reef_print_csv(out, reef_report_find(report, tables[0]));
    } else {
        reef_print_text(out, report, tables);
    }
}

int reef_command_analyze(char **arguments)
{
    REEF_AUTO_REQUEST request = {0};
    int threads = reef_default_threads();
    g_autofree char *step = NULL;
    g_auto(GStrv) what_ifs = NULL;
    g_autofree char *names = g_strjoinv(", ", (char **)reef_table_names);
    g_autofree char *summary =
        g_strconcat("Says where a trace's time and bytes went, or why it hangs.\nTables: ", names, NULL);
    const GOptionEntry options[] = {
        REEF_REQUEST_OPTIONS(&request),
        {"step", 0, 0, G_OPTION_ARG_FILENAME, &step, "Give the efficiency of each run of this region",
         "REGION"},
        {"what-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &what_ifs, "Estimate the run with " REEF_WHAT_IF_FORMS,
         "CHANGE"},
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    g_autofree char *path = reef_parse_trace_options(
        arguments,
        &(struct reef_usage){"TRACE", summary, "reeftrace analyze trace --table kernels", options, false});
    g_autoptr(GArray) changes = path ? reef_parse_changes(what_ifs) : NULL;
    if (!changes || !reef_request_settle(&request, reef_table_names))
        return REEF_EXIT_REFUSED;
    struct reef_output *out = reef_output_file(request.output, request.force);
    if (!out)
        return REEF_EXIT_REFUSED;

    g_autoptr(reef_page) page = reef_request_is_page(&request) ? reef_page_new(1) : NULL;
    struct reef_report *report =
        analyze_path(path, threads, reef_needs_clocks((const char *const *)request.tables),
                     (struct reef_question){.tables = (const char *const *)request.tables,
                                            .step = step,
                                            .changes = (const struct reef_change *)(void *)changes->data,
                                            .change_count = changes->len},
                     page);
    if (!report)
        return reef_output_finish(out, REEF_EXIT_REFUSED);
    if (page)
        reef_print_page(out->stream, page, NULL);
    else
        print_report(out->stream, report, request.format, (const char *const *)request.tables);
    reef_report_free(report);
    return reef_output_finish(out, 0);
}

int reef_command_check(char **arguments)
{
    int threads = reef_default_threads();
    const GOptionEntry options[] = {REEF_THREADS_OPTION(&threads), {0}};
    g_autofree char *path = reef_parse_trace_options(
        arguments,
        &(struct reef_usage){"TRACE",
                             "Reads all of a trace and verifies its checksums.\n"
                             "Exits with 0 if it is whole, 1 if it has losses, 2 if it cannot be read.",
                             "reeftrace check trace", options, false});
    struct reef_report *report =
        path ? analyze_path(path, threads, true,
                            (struct reef_question){.tables = (const char *const[]){"run", NULL}}, NULL)
             : NULL;
    if (!report)
        return REEF_EXIT_REFUSED;
    FILE *screen = reef_screen_open(stdout);
    reef_print_verdict(screen, report);
    reef_screen_close(screen);
    bool complete = reef_table_get(reef_report_find(report, "run"), 0, "complete").number;
    reef_report_free(report);
    return reef_close_output(stdout, "standard output", complete ? 0 : REEF_EXIT_LOSSES);
}
