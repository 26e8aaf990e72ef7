#include "analyzer/words.h"
#include "cli/command.h"
#include "viz-export/otf2_export.h"

static void say_what_was_written(const struct reef_export *export)
{
    g_autofree char *anchor = g_build_filename(export->folder, "traces.otf2", NULL);
    g_autofree char *printable = reef_printable(anchor);
    g_autofree char *events = reef_words_for_things(export->events, "event");
    fprintf(stderr, "Wrote %s with %s.\n", printable, events);
    if (export->losses->len > 0)
        fputs("The trace has losses; 'reeftrace check' lists them.\n", stderr);
}

int reef_command_export(char **arguments)
{
    g_autofree char *output = NULL;
    g_autofree char *format = NULL;
    gboolean force = FALSE;
    int threads = reef_default_threads();
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Folder for traces.otf2", "DIR"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &format, "otf2 (the default)", "FORMAT"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace an archive in that folder", NULL},
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    struct reef_usage usage = {"TRACE -o DIR",
                               "Writes a trace as plain OTF2, which Vampir and other OTF2 readers open.",
                               "reeftrace export trace -o vampir", options, false};
    g_autofree char *path = reef_parse_trace_options(arguments, &usage);
    if (!path || !reef_threads_are_valid(threads))
        return REEF_EXIT_REFUSED;
    if (!output)
        return reef_refuse("export needs a folder to write to, as in '%s'", usage.example);
    if (format && strcmp(format, "otf2") != 0)
        return reef_refuse("--to %s: expected otf2", format);
    struct reef_trace *trace = reef_open_or_refuse(path);
    if (!trace)
        return REEF_EXIT_REFUSED;

    struct reef_export export = {.folder = output, .force = force, .threads = (unsigned)threads};
    g_autoptr(GError) error = NULL;
    if (reef_export_otf2(trace, &export, &error))
        say_what_was_written(&export);
    g_clear_pointer(&export.losses, g_array_unref);
    reef_trace_free(trace);
    return error ? reef_refuse("%s", error->message) : 0;
}
