// The commands `analyze` and `check`.
#include "analyzer/clocks/correct.h"
#include "analyzer/needs.h"
#include "analyzer/print.h"
#include "analyzer/screen.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/request.h"
#include "cli/view_options.h"
#include "cli/what_if.h"
#include "common/spelling.h"
#include "viz-export/html/page.h"

static bool has_region(const struct reef_trace *trace, const char *name)
{
    for (guint i = 0; i < trace->regions->len; i++)
        if (reef_goes_by(reef_region_at(trace, i)->name, name))
            return true;
    return false;
}

// Free with g_free.
static char *hint_at_region(const struct reef_trace *trace, const char *name)
{
    g_auto(GStrv) names = g_new0(char *, trace->regions->len + 1);
    for (guint i = 0; i < trace->regions->len; i++) {
        const char *whole = reef_region_at(trace, i)->name;
        names[i] = g_strndup(whole, strcspn(whole, "(<"));
    }
    const char *meant = reef_closest_word(name, strlen(name), (const char *const *)names);
    return meant ? g_strdup_printf("did you mean %s?", meant)
                 : g_strdup("--table regions,kernels lists the names");
}

struct inquiry {
    struct reef_question question;
    struct reef_view_options view;
    int threads;
    struct reef_page *page;
    struct reef_report *report; // only the chief of a crew gets one
};

// These return false after saying why.

static bool answer(const struct reef_trace *trace, struct inquiry *inquiry)
{
    struct reef_question question = inquiry->question;
    if (question.step && !has_region(trace, question.step)) {
        g_autofree char *hint = hint_at_region(trace, question.step);
        return !reef_refuse("--step %s: %s has no such region; %s", question.step, trace->path, hint);
    }
    g_auto(reef_view) view = REEF_WHOLE_VIEW;
    if (!reef_view_from_options(&inquiry->view, trace, &view))
        return false;
    uint32_t named = 0;
    question.named_changes = &named;
    question.view = &view;
    inquiry->report = reef_page_analyze(inquiry->page, trace, &question);
    for (unsigned i = 0; i < question.change_count; i++) {
        const struct reef_change *change = &question.changes[i];
        if (change->kind != REEF_CHANGE_SPEED || named >> i & 1)
            continue;
        g_clear_pointer(&inquiry->report, reef_report_free);
        g_autofree char *hint = hint_at_region(trace, change->name);
        return !reef_refuse("--what-if %s: %s has no kernel, region or sampled function named %s; %s",
                            change->text, trace->path, change->name, hint);
    }
    return true;
}

static bool analyze_path(const char *path, struct inquiry *inquiry)
{
    struct reef_question *question = &inquiry->question;
    question->threads = (unsigned)inquiry->threads;
    struct reef_trace *trace =
        reef_threads_are_valid(inquiry->threads) ? reef_open_or_refuse(path, question->threads) : NULL;
    if (trace && (reef_needs_of(question->tables) & REEF_NEED_CLOCKS || question->change_count > 0))
        reef_correct_clocks(trace, question->threads);
    bool is_answered = trace && answer(trace, inquiry);
    reef_trace_free(trace);
    return is_answered;
}

static bool suits_view(const struct reef_view_options *view, bool is_page, bool has_changes)
{
    const char *option = view->ranks ? "--ranks" : view->from ? "--from" : view->until ? "--until" : NULL;
    if (option && has_changes)
        return !reef_refuse("%s: --what-if estimates only whole runs", option);
    if (option && is_page)
        return !reef_refuse("%s: the page shows the whole run, and can zoom; for a page of a part, analyze "
                            "what export writes with these options",
                            option);
    return reef_view_options_are_valid(view);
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
    g_auto(reef_view_options) view = {0};
    g_autofree char *step = NULL;
    g_auto(GStrv) what_ifs = NULL;
    g_autofree char *names = g_strjoinv(", ", (char **)reef_table_names);
    g_autofree char *summary =
        g_strconcat("Says where a trace's time and bytes went, or why it hangs.\nTables: ", names, NULL);
    const GOptionEntry options[] = {
        REEF_REQUEST_OPTIONS(&request),
        REEF_VIEW_OPTIONS(&view),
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
    if (!changes || !reef_request_settle(&request, reef_table_names) ||
        !suits_view(&view, reef_request_is_page(&request), changes->len > 0))
        return REEF_EXIT_REFUSED;
    struct reef_output *out = reef_output_file(request.output, request.force);
    if (!out)
        return REEF_EXIT_REFUSED;

    g_autoptr(reef_page) page = reef_request_is_page(&request) ? reef_page_new(1) : NULL;
    struct inquiry inquiry = {{.tables = (const char *const *)request.tables,
                               .is_summary = !request.tables && strcmp(request.format, "text") == 0,
                               .step = step,
                               .changes = (const struct reef_change *)(void *)changes->data,
                               .change_count = changes->len},
                              view,
                              threads,
                              page,
                              NULL};
    bool is_answered = analyze_path(path, &inquiry);
    struct reef_report *report = inquiry.report;
    if (!report)
        return reef_output_finish(out, is_answered ? 0 : REEF_EXIT_REFUSED);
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
    struct inquiry inquiry = {{.tables = (const char *const[]){"run", NULL}}, .threads = threads};
    bool is_answered = path && analyze_path(path, &inquiry);
    struct reef_report *report = inquiry.report;
    if (!report)
        return is_answered ? 0 : REEF_EXIT_REFUSED;
    FILE *screen = reef_screen_open(stdout);
    reef_print_verdict(screen, report);
    reef_screen_close(screen);
    bool complete = reef_table_get(reef_report_find(report, "run"), 0, "complete").number;
    reef_report_free(report);
    return reef_close_output(stdout, "standard output", complete ? 0 : REEF_EXIT_LOSSES);
}
