// The command `pack`, and the export of OTF2 archives as they are.
#include "cli/pack.h"

#include "analyzer/words.h"
#include "archive/copy.h"
#include "archive/kept_names.h"
#include "archive/plain/pack.h"
#include "archive/plain/plain.h"
#include "cli/archive_folder.h"
#include "cli/command.h"
#include "symbols/keep.h"

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool is_same_folder(const char *left, const char *right)
{
    g_autofree char *a = realpath(left, NULL);
    g_autofree char *b = realpath(right, NULL);
    return a && g_strcmp0(a, b) == 0;
}

// A folder must not come to hold two traces, of which readers would see only one. NULL after saying why.
static struct reef_output *open_folder(const char *folder, const char *input, const char *const *parts,
                                       bool force)
{
    static const char *const anchors[] = {REEF_ANCHOR_FILE, REEF_PACKED_INDEX, REEF_STORED_ANCHOR};
    g_autofree char *parent = g_build_filename(folder, "..", NULL);
    if (folder[0] && (is_same_folder(folder, input) || reef_lies_in_trace(parent))) {
        reef_refuse("%s: lies in a trace, which is never written to; choose another folder", folder);
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(anchors); i++) {
        if (folder[0] && has_file(folder, anchors[i]) && !g_strv_contains(parts, anchors[i])) {
            reef_refuse("%s: holds another kind of trace (%s); choose another folder", folder, anchors[i]);
            return NULL;
        }
    }
    return reef_output_folder(folder, parts, force);
}

static int finish(struct reef_output *output, const GError *error)
{
    return reef_output_finish(output, error ? reef_refuse("%s", error->message) : 0);
}

static int pack_archive(const char *path, const char *folder, bool force, unsigned threads)
{
    static const char *const parts[] = {REEF_PACKED_PARTS, REEF_PACKED_INDEX, NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(reef_store) store = reef_store_open(path, threads, &error);
    if (!store)
        return reef_refuse("%s", error->message);
    struct reef_output *output = open_folder(folder, store->folder, parts, force);
    if (!output)
        return REEF_EXIT_REFUSED;
    uint64_t packed_bytes = 0;
    reef_pack_archive(store, output->folder, threads, &packed_bytes, &error);
    if (finish(output, error) != 0)
        return REEF_EXIT_REFUSED;
    uint64_t plain_bytes = 0;
    for (guint i = 0; i < store->files->len; i++)
        plain_bytes += reef_stored_file_at(store, i)->size;
    g_autofree char *files = reef_words_for_things(store->files->len, "file");
    g_autofree char *before = reef_words_for_bytes(plain_bytes);
    g_autofree char *after = reef_words_for_bytes(packed_bytes);
    reef_tell("Wrote %s: %s of %s in %s, %.1f times smaller.", folder, files, before, after,
              (double)plain_bytes / (double)packed_bytes);
    return 0;
}

// The names are those of the copy, since the trace itself may have grown meanwhile.
static bool keep_names(const char *folder, unsigned threads, GError **error)
{
    struct reef_trace *copy = reef_trace_open_with(folder, threads, error);
    if (!copy)
        return false;
    struct reef_names *names = reef_names_new(copy);
    bool is_written = reef_write_kept_names(copy, names, threads, folder, error);
    g_autoptr(GArray) troubles = g_array_new(FALSE, FALSE, sizeof(struct reef_loss));
    reef_names_add_losses(names, troubles);
    for (guint i = 0; i < troubles->len; i++)
        reef_tell("reeftrace: %s", g_array_index(troubles, struct reef_loss, i).text);
    reef_names_free(names);
    reef_trace_free(copy);
    return is_written;
}

static int pack_trace(const char *path, const char *folder, bool force, unsigned threads)
{
    static const char *const parts[] = {REEF_PROCESS_FOLDER, REEF_NAMES_FILE, REEF_LAUNCH_FILE,
                                        REEF_ANCHOR_FILE, NULL};
    struct reef_trace *trace = reef_open_or_refuse(path, threads);
    struct reef_output *output = trace ? open_folder(folder, trace->path, parts, force) : NULL;
    reef_trace_free(trace);
    if (!output)
        return REEF_EXIT_REFUSED;
    g_autoptr(GError) error = NULL;
    if (reef_copy_trace(path, output->folder, threads, &error))
        keep_names(output->folder, threads, &error);
    if (finish(output, error) != 0)
        return REEF_EXIT_REFUSED;
    reef_tell("Wrote %s: a copy of the trace with the names of its code.", folder);
    return 0;
}

int reef_command_pack(char **arguments)
{
    g_autofree char *folder = NULL;
    gboolean force = FALSE;
    int threads = reef_default_threads();
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "Folder to write to", "DIR"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace what an earlier pack wrote there", NULL},
        REEF_THREADS_OPTION(&threads),
        {0},
    };
    struct reef_usage usage = {
        "ARCHIVE -o DIR",
        "Compresses any tool's OTF2 archive without loss; 'reeftrace export' gives it back.\n"
        "Of a trace from 'reeftrace run' it makes a copy that needs no binaries for its names.",
        "reeftrace pack scorep-run -o packed", options, false};
    g_autofree char *path = reef_parse_trace_options(arguments, &usage);
    if (!path || !reef_threads_are_valid(threads))
        return REEF_EXIT_REFUSED;
    if (!folder)
        return reef_refuse("pack needs a folder to write to, as in '%s'", usage.example);
    return (reef_is_otf2(path) ? pack_archive : pack_trace)(path, folder, force, (unsigned)threads);
}

// An older archive's markers must go with it. A file that only lay beside the archive replaces none.
static GPtrArray *parts_of(const struct reef_store *store, const char *folder)
{
    static const char markers[] = REEF_STORED_NAME ".marker";
    GPtrArray *parts = g_ptr_array_new();
    g_ptr_array_add(parts, REEF_STORED_NAME);
    g_ptr_array_add(parts, (void *)markers);
    for (guint i = 0; i < store->files->len; i++) {
        const char *name = reef_stored_file_at(store, i)->name;
        if (strchr(name, '/') || strcmp(name, markers) == 0 || strcmp(name, REEF_STORED_ANCHOR) == 0)
            continue;
        if (reef_is_otf2_file(name) || !has_file(folder, name))
            g_ptr_array_add(parts, (void *)name);
        else
            reef_tell("reeftrace: %s/%s: exists already, and stays as it is", folder, name);
    }
    g_ptr_array_add(parts, REEF_STORED_ANCHOR);
    g_ptr_array_add(parts, NULL);
    return parts;
}

int reef_export_unchanged(const struct reef_trace *trace, const char *folder, bool force, unsigned threads)
{
    const struct reef_store *store = trace->plain->store;
    g_autoptr(GPtrArray) parts = parts_of(store, folder);
    struct reef_output *output =
        reef_output_archive(folder, store->folder, (const char *const *)parts->pdata, force);
    if (!output)
        return REEF_EXIT_REFUSED;
    g_autoptr(GError) error = NULL;
    reef_unpack_archive(store, output->folder, threads, &error);
    if (finish(output, error) != 0)
        return REEF_EXIT_REFUSED;
    g_autofree char *anchor = g_build_filename(folder, REEF_STORED_ANCHOR, NULL);
    g_autofree char *files = reef_words_for_things(store->files->len, "file");
    reef_tell("Wrote %s: the archive as it was, in %s.", anchor, files);
    return 0;
}
