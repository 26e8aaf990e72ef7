#include "analyzer/words.h"
#include "cli/command.h"
#include "cli/pack.h"
#include "viz-export/otf2_export.h"
#include "viz-export/profiles.h"

#include <errno.h>

struct request {
    const char *output;
    bool force;
    unsigned threads;
};

static const struct profile_format {
    const char *name;
    uint64_t (*write)(const struct reef_profile_export *export, GString *out);
    const char *unit;
    const char *when_empty;
} profile_formats[] = {
    {"folded", reef_write_folded, "stack", "has no samples; it was recorded with --sample-rate 0"},
    {"llvm-profile", reef_write_llvm_profile, "function",
     "has no samples in code with source lines; build with -g, and keep the binary as it ran"},
};

static void say_what_was_written(const char *path, uint64_t count, const char *unit, const GArray *losses)
{
    g_autofree char *printable = reef_printable(path);
    g_autofree char *things = reef_words_for_things(count, unit);
    fprintf(stderr, "Wrote %s with %s.\n", printable, things);
    if (losses->len > 0)
        fputs("The trace has losses; 'reeftrace check' lists them.\n", stderr);
}

static int export_archive(const struct reef_trace *trace, const struct request *request)
{
    if (trace->plain)
        return reef_export_unchanged(trace, request->output, request->force, request->threads);
    struct reef_export export = {
        .folder = request->output, .force = request->force, .threads = request->threads};
    g_autofree char *anchor = g_build_filename(request->output, "traces.otf2", NULL);
    g_autoptr(GError) error = NULL;
    if (reef_export_otf2(trace, &export, &error))
        say_what_was_written(anchor, export.events, "event", export.losses);
    g_clear_pointer(&export.losses, g_array_unref);
    return error ? reef_refuse("%s", error->message) : 0;
}

static int write_file(const char *path, const GString *text)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return reef_refuse("%s: cannot write: %s", path, g_strerror(errno));
    fwrite(text->str, 1, text->len, out);
    return reef_close_output(out, path, 0);
}

static int export_profile(const struct reef_trace *trace, const struct request *request,
                          const struct profile_format *format)
{
    if (!request->force && g_file_test(request->output, G_FILE_TEST_IS_REGULAR))
        return reef_refuse("%s: exists already; add --force to replace it", request->output);
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    struct reef_profile_export export = {trace, reef_names_new(trace), request->threads, damage};
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t count = format->write(&export, text);
    g_autoptr(GArray) losses = reef_all_losses(trace, damage);
    reef_names_add_losses(export.names, losses);
    int status = count > 0 ? write_file(request->output, text)
                           : reef_refuse("%s: %s", trace->path, format->when_empty);
    if (status == 0)
        say_what_was_written(request->output, count, format->unit, losses);
    reef_names_free(export.names);
    return status;
}

static const struct profile_format *find_profile_format(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(profile_formats); i++)
        if (g_strcmp0(name, profile_formats[i].name) == 0)
            return &profile_formats[i];
    return NULL;
}

int reef_command_export(char **arguments)
{
    g_autofree char *output = NULL;
    g_autofree char *format = NULL;
    gboolean force = FALSE;
    int threads = reef_default_threads();
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Folder for traces.otf2; for the other formats a file", "OUT"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &format, "otf2 (the default), folded or llvm-profile", "FORMAT"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace an archive in that folder, or that file", NULL},
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    struct reef_usage usage = {
        "TRACE -o OUT",
        "Writes a trace as plain OTF2, which Vampir and other OTF2 readers open, or its samples\n"
        "as folded stacks for flame graphs, or as a profile for clang's -fprofile-sample-use.",
        "reeftrace export trace -o vampir", options, false};
    g_autofree char *path = reef_parse_trace_options(arguments, &usage);
    if (!path || !reef_threads_are_valid(threads))
        return REEF_EXIT_REFUSED;
    const struct profile_format *profile = find_profile_format(format);
    if (!output)
        return reef_refuse("export needs a %s to write to, as in '%s'", profile ? "file" : "folder",
                           usage.example);
    if (format && !profile && strcmp(format, "otf2") != 0)
        return reef_refuse("--to %s: expected otf2, folded or llvm-profile", format);
    struct reef_trace *trace = reef_open_or_refuse(path);
    if (!trace)
        return REEF_EXIT_REFUSED;

    struct request request = {output, force, (unsigned)threads};
    int status = profile ? export_profile(trace, &request, profile) : export_archive(trace, &request);
    reef_trace_free(trace);
    return status;
}
