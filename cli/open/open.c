// The command `open`. A scratch folder gets the archive's anchor and global definitions. The locations' files
// are made when the reader asks for them, by the exporter or by unpacking.
#include "archive/plain/plain.h"
#include "cli/command.h"
#include "cli/export_timeline.h"
#include "cli/open/reader.h"
#include "cli/open/server.h"
#include "cli/preload.h"
#include "cli/unfinished.h"
#include "cli/view_options.h"
#include "viz-export/chosen_marks.h"
#include "viz-export/otf2_export.h"

#include <errno.h>
#include <sys/stat.h>

#define SHIM "libreeftrace-open.so"

struct piece {
    const struct reef_file_sink *sink;
    uint64_t location;
    const char *suffix;
};

static int serve_reader(char **command, const char *folder, reef_location_expander *expand, void *context)
{
    g_autofree char *locations = g_build_filename(folder, REEF_OTF2_NAME, NULL);
    g_autofree char *anchor = g_strconcat(locations, ".otf2", NULL);
    g_autoptr(GError) error = NULL;
    struct reef_file_server *server = reef_file_server_start(locations, expand, context, &error);
    if (!server)
        return reef_refuse("%s", error->message);
    int status = reef_run_reader(command, anchor);
    return reef_file_server_stop(server, &error) ? status : reef_refuse("%s", error->message);
}

struct exporting {
    struct reef_otf2_outline *outline;
    struct reef_failure *failure;
};

static bool export_location(void *context, uint64_t location, const struct reef_file_sink *sink,
                            GError **error)
{
    const struct exporting *exporting = context;
    bool is_filled = reef_otf2_fill_in(exporting->outline, location, sink, error);
    return reef_take_failure(exporting->failure, is_filled ? error : NULL) && is_filled;
}

static int open_exported(const struct reef_export_request *request, char **command, const char *folder)
{
    g_autoptr(reef_names) names = reef_names_new(request->trace);
    struct reef_export export = {
        .trace = request->trace, .names = names, .view = &request->view, .threads = request->threads};
    reef_warn_of_long_analysis(request);
    struct reef_mark_source source = {request->trace, request->threads, NULL};
    uint64_t found;
    g_autoptr(GArray) marks =
        reef_choose_marks(&source, &request->view, request->with_markers ? REEF_MOST_MARKS : 0, &found);
    export.marks = marks;
    g_autoptr(GError) error = NULL;
    struct reef_otf2_outline *outline = reef_otf2_outline_new(&export, folder, &error);
    if (!outline)
        return reef_refuse("%s", error->message);
    reef_say_what_is_missing(&export, found);
    request->trace->failure->is_survived = true; // the reader gets an error, and keeps its server
    int status =
        serve_reader(command, folder, export_location, &(struct exporting){outline, request->trace->failure});
    reef_otf2_outline_free(outline);
    return status;
}

static bool take_piece(void *context, const uint8_t *bytes, size_t size, GError **error)
{
    const struct piece *piece = context;
    return piece->sink->append(piece->sink->context, piece->location, piece->suffix, bytes, size, error);
}

static bool unpack_location(void *store, uint64_t location, const struct reef_file_sink *sink, GError **error)
{
    static const char *const suffixes[] = {".evt", ".def", ".snap"};
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(store);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const struct reef_stored_file *file = reef_store_find_local(store, location, suffixes[i]);
        struct piece piece = {sink, location, suffixes[i]};
        if (file && !(take_piece(&piece, (const uint8_t *)"", 0, error) &&
                      reef_store_stream(reader, file, take_piece, &piece, error)))
            return false;
    }
    return true;
}

static int open_packed(struct reef_store *store, char **command, const char *folder)
{
    g_autofree char *locations = g_build_filename(folder, REEF_OTF2_NAME, NULL);
    if (mkdir(locations, S_IRWXU) != 0)
        return reef_refuse("%s: cannot make the folder: %s", locations, g_strerror(errno));
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(store);
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < store->files->len; i++) {
        const struct reef_stored_file *file = reef_stored_file_at(store, i);
        if (!strchr(file->name, '/') && reef_is_otf2_file(file->name) &&
            !reef_store_extract(reader, file, folder, &error))
            return reef_refuse("%s", error->message);
    }
    return serve_reader(command, folder, unpack_location, store);
}

static int open_trace(const struct reef_export_request *request, char **command)
{
    const struct reef_plain *plain = request->trace->plain;
    struct reef_store *store = plain && reef_view_is_whole(&request->view) ? plain->store : NULL;
    if (store && store->name) {
        g_autofree char *anchor = g_strdup_printf("%s/%s.otf2", store->folder, store->name);
        return reef_run_reader(command, anchor);
    }
    if (!reef_preload(SHIM, "."))
        return REEF_EXIT_REFUSED;
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    struct reef_unfinished_folder *scratch = reef_unfinished_folder_new(parent, false);
    if (!scratch)
        return reef_refuse("%s: cannot write: %s; set TMPDIR", parent, g_strerror(errno));
    int status =
        store ? open_packed(store, command, scratch->path) : open_exported(request, command, scratch->path);
    reef_unfinished_folder_free(scratch);
    return status;
}

int reef_command_open(char **arguments)
{
    g_auto(reef_view_options) view = {0};
    gboolean with_markers = TRUE;
    int threads = reef_default_threads();
    const GOptionEntry options[] = {
        REEF_VIEW_OPTIONS(&view), REEF_MARKERS_OPTION(&with_markers), REEF_THREADS_OPTION(&threads), {0}};
    struct reef_usage usage = {"TRACE -- COMMAND...",
                               "Runs an OTF2 reader on a compressed trace, with no plain copy on disk.\n"
                               "{} stands for the anchor file. Without it, that becomes the last argument.",
                               "reeftrace open trace -- otf2-print {}", options, false};
    char **separator = arguments;
    while (*separator && strcmp(*separator, "--") != 0)
        separator++;
    char **command = *separator ? separator + 1 : separator;
    *separator = NULL;
    g_autofree char *path = reef_parse_trace_options(arguments, &usage);
    if (!path || !reef_threads_are_valid(threads) || !reef_view_options_are_valid(&view))
        return REEF_EXIT_REFUSED;
    if (!command[0])
        return reef_refuse("open needs a command after --, as in '%s'", usage.example);

    struct reef_export_request request = {.threads = (unsigned)threads, .with_markers = with_markers};
    int status =
        reef_open_view(&request, path, &view, true) ? open_trace(&request, command) : REEF_EXIT_REFUSED;
    reef_close_view(&request);
    return status;
}
