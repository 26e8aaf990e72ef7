#include "cli/command.h"
#include "cli/export_timeline.h"
#include "cli/output.h"
#include "cli/view_options.h"
#include "common/quantity.h"
#include "viz-export/profiles.h"

typedef uint64_t profile_writer(const struct reef_profile_export *export, GString *out);

static int export_profile(const struct reef_export_request *request, profile_writer *write, const char *unit,
                          const char *when_empty)
{
    const struct reef_trace *trace = request->trace;
    struct reef_output *output = reef_output_file(request->output, request->force);
    if (!output)
        return REEF_EXIT_REFUSED;
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    g_autoptr(reef_names) names = reef_names_new(trace);
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t count =
        write(&(struct reef_profile_export){trace, &request->view, names, request->threads, damage}, text);
    reef_sum_damage(trace, damage);
    g_autoptr(GArray) losses = reef_all_losses(trace, damage);
    reef_names_add_losses(names, losses);
    fwrite(text->str, 1, text->len, output->stream);
    const char *where = reef_view_is_whole(&request->view) ? "" : "that view of it ";
    int status = reef_output_finish(
        output, count > 0 || !reef_is_chief() ? 0 : reef_refuse("%s: %s%s", trace->path, where, when_empty));
    if (status == 0) {
        reef_say_what_was_written(request->output, count, unit);
        reef_say_what_is_missing(&(struct reef_export){.has_losses = losses->len > 0}, 0);
    }
    return status;
}

static int export_folded(const struct reef_export_request *request)
{
    return export_profile(request, reef_write_folded, "stack",
                          reef_view_is_whole(&request->view)
                              ? "has no samples; it was recorded with --sample-rate 0"
                              : "has no samples");
}

static int export_llvm_profile(const struct reef_export_request *request)
{
    return export_profile(
        request, reef_write_llvm_profile, "function",
        "has no samples in code with source lines; build with -g, and keep the binary as it ran");
}

static const struct format {
    const char *name;
    int (*export)(const struct reef_export_request *request);
    const char *output;
    bool is_timeline;
} formats[] = {
    {"otf2", reef_export_as_otf2, "folder", true},
    {"perfetto", reef_export_as_perfetto, "file", true},
    {"folded", export_folded, "file", false},
    {"llvm-profile", export_llvm_profile, "file", false},
};

// NULL after saying what is wrong.
static const struct format *find_format(const char *name)
{
    const char *names[G_N_ELEMENTS(formats) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!name || strcmp(name, formats[i].name) == 0)
            return &formats[i];
        names[i] = formats[i].name;
    }
    reef_refuse_choice("--to", name, names);
    return NULL;
}

static bool read_size(char **texts, const struct format *format, uint64_t *bytes)
{
    if (!texts)
        return true;
    if (!format->is_timeline)
        return !reef_refuse("--max-size is for otf2 and perfetto; --to %s sums up its samples", format->name);
    return reef_read_quantity("--max-size", texts, reef_parse_size, bytes) &&
           (*bytes > 0 || !reef_refuse("--max-size %s: nothing fits into that", texts[0]));
}

int reef_command_export(char **arguments)
{
    g_autofree char *output = NULL;
    g_autofree char *format_name = NULL;
    g_auto(reef_view_options) view = {0};
    g_auto(GStrv) size = NULL;
    gboolean with_markers = TRUE;
    gboolean force = FALSE;
    int threads = reef_default_threads();
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Folder for traces.otf2; for the other formats a file", "OUT"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "otf2 (the default), perfetto, folded or llvm-profile", "FORMAT"},
        REEF_VIEW_OPTIONS(&view),
        {"max-size", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &size,
         "Pick the ranks and the window that matter most within this size, as in 500M", "SIZE"},
        REEF_MARKERS_OPTION(&with_markers),
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace an archive in that folder, or that file", NULL},
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    struct reef_usage usage = {
        "TRACE -o OUT",
        "Writes a trace, or a view of it, as plain OTF2 for Vampir and other OTF2 readers, or for Perfetto; "
        "or\n"
        "its samples as folded stacks for flame graphs, or as a profile for clang's -fprofile-sample-use.",
        "reeftrace export trace -o vampir", options, false};
    g_autofree char *path = reef_parse_trace_options(arguments, &usage);
    const struct format *format = path && reef_threads_are_valid(threads) ? find_format(format_name) : NULL;
    if (!format)
        return REEF_EXIT_REFUSED;
    if (!output)
        return reef_refuse("export needs a %s to write to, as in '%s'", format->output, usage.example);
    struct reef_export_request request = {
        .output = output, .force = force, .threads = (unsigned)threads, .with_markers = with_markers};
    if (!reef_view_options_are_valid(&view) || !read_size(size, format, &request.most_bytes))
        return REEF_EXIT_REFUSED;

    bool may_copy = format->export == reef_export_as_otf2 && !size;
    int status =
        reef_open_view(&request, path, &view, may_copy) ? format->export(&request) : REEF_EXIT_REFUSED;
    reef_close_view(&request);
    return status;
}
