#include "cli/export_timeline.h"

#include "analyzer/clocks/correct.h"
#include "analyzer/words.h"
#include "cli/archive_folder.h"
#include "cli/command.h"
#include "cli/pack.h"
#include "cli/unfinished.h"
#include "viz-export/chosen_marks.h"
#include "viz-export/fit.h"
#include "viz-export/otf2_export.h"
#include "viz-export/perfetto/export.h"

#include <signal.h>

// Under --max-size. No mark takes more bytes, also where Perfetto needs a track for it.
enum { MARKS_PERCENT = 5, BYTES_OF_MARKER = 96, BYTES_OF_PERFETTO_MARK = 256, BYTES_BEFORE_MARKS = 512 };

struct job {
    const struct reef_export_request *request;
    struct reef_output *output;
    struct reef_export export;
};

bool reef_open_view(struct reef_export_request *request, const char *path,
                    const struct reef_view_options *options, bool may_copy)
{
    struct reef_trace *trace = request->trace = reef_open_or_refuse(path, request->threads);
    if (!trace)
        return false;
    // The correction's temporary file comes before any output, and must fail as gently.
    signal(SIGXFSZ, SIG_IGN);
    if (!trace->plain || !may_copy || options->ranks || options->from || options->until)
        reef_correct_clocks(trace, request->threads);
    return reef_view_from_options(options, trace, &request->view);
}

void reef_close_view(struct reef_export_request *request)
{
    reef_view_clear(&request->view);
    g_clear_pointer(&request->trace, reef_trace_free);
}

static uint64_t bytes_of_mark(const struct job *job)
{
    return job->output->stream ? BYTES_OF_PERFETTO_MARK : BYTES_OF_MARKER;
}

static bool write_or_measure(struct job *job, bool only_measures, GError **error)
{
    if (job->output->stream) {
        reef_export_perfetto(&job->export, only_measures ? NULL : job->output->stream);
        return true;
    }
    if (!only_measures)
        return reef_export_otf2(&job->export, job->output->folder, error);
    struct reef_unfinished_folder *scratch = NULL; // only the chief writes into it
    if (reef_is_chief() && !(scratch = reef_unfinished_folder_new(job->output->folder, false)))
        return reef_fail_errno(error, job->request->output, "write");
    struct reef_otf2_outline *outline =
        reef_otf2_outline_new(&job->export, scratch ? scratch->path : NULL, error);
    bool is_measured = outline != NULL;
    g_clear_pointer(&outline, reef_otf2_outline_free);
    g_clear_pointer(&scratch, reef_unfinished_folder_free);
    return is_measured;
}

static bool measure(void *context, const struct reef_view *view, uint64_t *bytes, GError **error)
{
    struct job *job = context;
    job->export.view = view;
    bool is_measured = write_or_measure(job, true, error);
    *bytes = job->export.bytes;
    return is_measured;
}

// Leaves room for some marks.
static bool choose_view(struct job *job, struct reef_fit *fit, GError **error)
{
    const struct reef_export_request *request = job->request;
    uint64_t for_marks = MIN(request->most_bytes / 100 * MARKS_PERCENT,
                             REEF_MOST_MARKS * bytes_of_mark(job) + BYTES_BEFORE_MARKS);
    job->export.most_bytes = fit->most_bytes = request->most_bytes - (request->with_markers ? for_marks : 0);
    if (!reef_fit_view(fit, error))
        return false;
    job->export.most_bytes = 0;
    job->export.view = &fit->view;
    g_autofree char *limit = reef_words_for_bytes(request->most_bytes);
    if (fit->bytes > fit->most_bytes) {
        g_autofree char *least =
            measure(job, &fit->view, &fit->bytes, NULL) ? reef_words_for_bytes(fit->bytes) : g_strdup("more");
        return reef_fail(error, "--max-size %s: nothing of %s fits; one rank for a microsecond takes %s",
                         limit, request->trace->path, least);
    }
    g_autofree char *options = reef_options_of_view(&fit->view);
    if (fit->reasons)
        fprintf(stderr, "To stay under %s, chose %s\n%s", limit, options, fit->reasons);
    else
        fprintf(stderr, "All %sfits into %s.\n", options[0] ? "of that view " : "", limit);
    return true;
}

void reef_warn_of_long_analysis(const struct reef_export_request *request)
{
    enum { LARGE_TRACE_BYTES = 100000000 };
    uint64_t bytes = 0;
    for (guint i = 0; i < request->trace->processes->len; i++)
        bytes += reef_process_at(request->trace, i)->stored_bytes;
    if (request->with_markers && bytes > LARGE_TRACE_BYTES)
        fputs("Analysing the whole trace for its waits and critical path; --no-markers skips that.\n",
              stderr);
}

void reef_say_what_was_written(const char *path, uint64_t count, const char *unit)
{
    g_autofree char *things = reef_words_for_things(count, unit);
    reef_tell("Wrote %s with %s.", path, things);
}

void reef_say_what_is_missing(const struct reef_export *export, uint64_t found_marks)
{
    if (export->has_losses)
        fputs("The trace has losses; 'reeftrace check' lists them.\n", stderr);
    g_autofree char *ends = reef_words_for_things(export->cut_messages, "message");
    if (export->cut_messages > 0)
        fprintf(stderr, "Left out %s with only one end in the view.\n", ends);
    guint marks = export->marks ? export->marks->len : 0;
    g_autofree char *kept = reef_words_for_count(marks);
    g_autofree char *found = reef_words_for_count(found_marks);
    if (marks < found_marks)
        fprintf(stderr, "Marked the longest %s of %s waits and stretches of the critical path.\n", kept,
                found);
}

static int export_timeline(const struct reef_export_request *request, struct reef_output *output,
                           const char *written)
{
    if (!output)
        return REEF_EXIT_REFUSED;
    g_autoptr(reef_names) names = reef_names_new(request->trace);
    struct job job = {
        request,
        output,
        {.trace = request->trace, .names = names, .view = &request->view, .threads = request->threads}};
    struct reef_mark_source source = {request->trace, request->threads, NULL};
    struct reef_fit fit = {.source = &source, .bounds = &request->view, .measure = measure, .context = &job};
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) marks = NULL;
    uint64_t found_marks = 0;
    if (request->most_bytes == 0)
        reef_warn_of_long_analysis(request);
    if (request->most_bytes == 0 || choose_view(&job, &fit, &error)) {
        uint64_t room = request->most_bytes ? request->most_bytes - fit.bytes : UINT64_MAX;
        uint64_t most_marks =
            MIN((room - MIN(room, BYTES_BEFORE_MARKS)) / bytes_of_mark(&job), REEF_MOST_MARKS);
        if (request->with_markers)
            marks = reef_choose_marks(&source, job.export.view, most_marks, &found_marks);
        job.export.marks = marks;
        write_or_measure(&job, false, &error);
    }
    int status = reef_output_finish(output, error ? reef_refuse("%s", error->message) : 0);
    if (status == 0) {
        reef_say_what_was_written(written, job.export.events, "event");
        reef_say_what_is_missing(&job.export, found_marks);
    }
    reef_mark_source_clear(&source);
    reef_view_clear(&fit.view);
    g_free(fit.reasons);
    return status;
}

int reef_export_as_otf2(const struct reef_export_request *request)
{
    if (request->trace->plain && reef_view_is_whole(&request->view) && request->most_bytes == 0)
        return reef_export_unchanged(request->trace, request->output, request->force, request->threads);
    g_autofree char *anchor = g_build_filename(request->output, REEF_OTF2_NAME ".otf2", NULL);
    return export_timeline(
        request, reef_output_archive(request->output, request->trace->path, reef_otf2_parts, request->force),
        anchor);
}

int reef_export_as_perfetto(const struct reef_export_request *request)
{
    return export_timeline(request, reef_output_file(request->output, request->force), request->output);
}
