// The command `diff`.
#include "analyzer/diff/diff.h"
#include "analyzer/clocks/correct.h"
#include "analyzer/print.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/request.h"
#include "common/quantity.h"
#include "viz-export/html/page.h"

enum { EXIT_GATE_FAILED = 1 };

#define EXAMPLE "reeftrace diff old new --fail-above 10%"

// Opens both first, so that a bad second path is refused before the long work.
static bool analyze_both(struct reef_side sides[REEF_SIDES], int threads, struct reef_page *page)
{
    struct reef_trace *traces[REEF_SIDES] = {reef_open_or_refuse(sides[REEF_BEFORE].path, (unsigned)threads)};
    traces[REEF_AFTER] =
        traces[REEF_BEFORE] ? reef_open_or_refuse(sides[REEF_AFTER].path, (unsigned)threads) : NULL;
    bool opened = traces[REEF_AFTER];
    for (int side = 0; side < REEF_SIDES; side++) {
        if (opened) {
            reef_correct_clocks(traces[side], (unsigned)threads);
            sides[side].report =
                reef_page_analyze(page, traces[side], &(struct reef_question){.threads = (unsigned)threads});
        }
        reef_trace_free(traces[side]);
    }
    return opened;
}

static void print_diff(FILE *out, const struct reef_report *diff, const struct reef_side sides[REEF_SIDES],
                       const struct reef_request *request)
{
    const char *const *tables = (const char *const *)request->tables;
    if (strcmp(request->format, "json") == 0) {
        reef_print_json(out, diff, tables);
    } else if (strcmp(request->format, "csv") == 0) {
        // CSV has no room for the losses.
        if (reef_table_rows(reef_report_find(diff, "losses")) > 0)
            reef_print_sides(stderr, sides);
        reef_print_csv(out, reef_report_find(diff, tables[0]));
    } else {
        reef_print_diff(out, diff, sides, tables);
    }
}

static int judge(const struct reef_report *diff, const struct reef_side sides[REEF_SIDES],
                 double allowed_percent)
{
    for (int side = 0; side < REEF_SIDES; side++) {
        if (reef_table_get(reef_report_find(sides[side].report, "run"), 0, "complete").number)
            continue;
        reef_tell(
            "reeftrace: %s: fails --fail-above: the trace is incomplete, so its run may have been cut short",
            sides[side].path);
        return EXIT_GATE_FAILED;
    }
    const struct reef_table *run = reef_report_find(diff, "run");
    double before = (double)reef_table_get(run, 0, "before_ns").number;
    double growth = (double)reef_table_get(run, 0, "change_ns").change;
    if (100 * growth <= allowed_percent * before)
        return 0;
    reef_tell("reeftrace: the run's duration grew by %.2f%%, and --fail-above allows %g%%",
              100 * growth / MAX(before, 1), allowed_percent);
    return EXIT_GATE_FAILED;
}

int reef_command_diff(char **arguments)
{
    REEF_AUTO_REQUEST request = {0};
    g_autofree char *limit = NULL;
    int threads = reef_default_threads();
    g_autofree char *names = g_strjoinv(", ", (char **)reef_diff_table_names);
    g_autofree char *summary = g_strconcat(
        "Compares two runs: what changed in the set-up, and where the time moved.\nTables: ", names, NULL);
    const GOptionEntry options[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &limit,
         "Exit with 1 if the duration grew by more than this, or a trace is incomplete", "PERCENT"},
        REEF_REQUEST_OPTIONS(&request),
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    g_auto(GStrv) paths =
        reef_parse_options(arguments, &(struct reef_usage){"BEFORE AFTER", summary, EXAMPLE, options, false});
    if (!paths || !reef_request_settle(&request, reef_diff_table_names) || !reef_threads_are_valid(threads))
        return REEF_EXIT_REFUSED;
    if (g_strv_length(paths) != REEF_SIDES)
        return reef_refuse("diff takes two traces, as in '%s'", EXAMPLE);
    double allowed_percent = 0;
    const char *problem = limit ? reef_parse_percent(limit, &allowed_percent) : NULL;
    if (problem)
        return reef_refuse("--fail-above %s: %s", limit, problem);
    struct reef_output *out = reef_output_file(request.output, request.force);
    if (!out)
        return REEF_EXIT_REFUSED;

    struct reef_side sides[REEF_SIDES] = {{paths[REEF_BEFORE], NULL}, {paths[REEF_AFTER], NULL}};
    g_autoptr(reef_page) page = reef_request_is_page(&request) ? reef_page_new(REEF_SIDES) : NULL;
    if (!analyze_both(sides, threads, page))
        return reef_output_finish(out, REEF_EXIT_REFUSED);
    if (!reef_is_chief())
        return reef_output_finish(out, 0);
    struct reef_report *diff = reef_diff(sides);
    if (page)
        reef_print_page(out->stream, page, diff);
    else
        print_diff(out->stream, diff, sides, &request);
    int status = reef_output_finish(out, 0);
    if (status == 0 && limit)
        status = judge(diff, sides, allowed_percent);
    reef_report_free(diff);
    for (int side = 0; side < REEF_SIDES; side++)
        reef_report_free(sides[side].report);
    return status;
}
