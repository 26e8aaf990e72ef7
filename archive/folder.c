// Finds a trace's folder, checks its anchor, and lists its processes.
#include "archive/input.h"
#include "archive/load.h"
#include "archive/parallel.h"
#include "archive/parcel.h"
#include "archive/plain/store.h"

#include <errno.h>
#include <stdio.h>

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// The paths of a folder's visible entries, in order.
static GPtrArray *list_folder(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = reef_list_folder(path, error);
    if (!names)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++)
        if (*(const char *)names->pdata[i] != '.')
            g_ptr_array_add(paths, g_build_filename(path, names->pdata[i], NULL));
    g_ptr_array_sort(paths, by_name);
    return paths;
}

static bool explain_missing_anchor(const char *path, GError **error)
{
    g_autoptr(GPtrArray) entries = list_folder(path, error);
    if (!entries)
        return false;
    if (entries->len == 0)
        return reef_fail(error, "%s: the folder is empty, so there is no trace to read", path);
    return reef_fail(error, "%s: not a trace: the folder has no " REEF_ANCHOR_FILE " and no .otf2 file",
                     path);
}

static bool check_anchor(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REEF_ANCHOR_FILE, NULL);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? explain_missing_anchor(folder, error) : reef_fail_errno(error, path, "open");
    char line[64] = "";
    if (S_ISREG(info.st_mode)) {
        FILE *file = fopen(path, "re");
        if (!file)
            return reef_fail_errno(error, path, "open");
        line[fread(line, 1, sizeof line - 1, file)] = 0;
        bool is_read = !ferror(file) || reef_fail_errno(error, path, "read");
        fclose(file);
        if (!is_read)
            return false;
    }
    uint64_t version = 0;
    if (g_str_has_prefix(line, REEF_ANCHOR_PREFIX))
        version = g_ascii_strtoull(line + strlen(REEF_ANCHOR_PREFIX), NULL, 10);
    if (version == 0)
        return reef_fail(error, "%s: damaged: it should begin with \"" REEF_ANCHOR_PREFIX "%d\"", path,
                         REEF_FORMAT_VERSION);
    if (version > REEF_FORMAT_VERSION)
        return reef_fail(error,
                         "%s: format %" G_GUINT64_FORMAT " needs a newer reeftrace; this one reads up to %d",
                         path, version, REEF_FORMAT_VERSION);
    return true;
}

// If the link leads to a file whose name is no anchor's, the trace lies around the link itself.
char *reef_follow_anchor_link(const char *path)
{
    bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autofree char *target = is_link ? realpath(path, NULL) : NULL;
    bool is_anchor = target && (g_str_has_suffix(target, "/" REEF_ANCHOR_FILE) || reef_is_otf2(target));
    return g_strdup(is_anchor ? target : path);
}

static char *find_folder(const char *path, GError **error)
{
    struct stat info;
    g_autofree char *name = g_path_get_basename(path);
    if (path[0] == 0)
        reef_fail(error, "the trace's path is empty");
    else if (stat(path, &info) != 0)
        reef_fail_errno(error, path, "open the trace");
    else if (S_ISDIR(info.st_mode))
        return g_strdup(path);
    else if (strcmp(name, REEF_ANCHOR_FILE) == 0)
        return g_path_get_dirname(path);
    else
        reef_fail(error, "%s: not a trace: give the folder that 'reeftrace run -o' made, or an .otf2 file",
                  path);
    return NULL;
}

static void add_process_of_file(GPtrArray *processes, const char *file)
{
    if (!reef_is_process_file(file))
        return;
    g_autofree char *stem = g_strndup(file, (size_t)(strrchr(file, '.') - file));
    if (processes->len == 0 || strcmp(processes->pdata[processes->len - 1], stem) != 0)
        g_ptr_array_add(processes, g_steal_pointer(&stem));
}

struct listing {
    const GPtrArray *subfolders;
    struct subfolder {
        GPtrArray *processes;
        GError *error;
    } * found;
};

static void list_subfolder(void *context, void *worker, struct reef_reading *reading, uint32_t index)
{
    (void)worker;
    (void)reading;
    const struct listing *listing = context;
    const char *path = listing->subfolders->pdata[index];
    struct subfolder *found = &listing->found[index];
    struct stat info;
    bool is_folder = reef_look_at(path, &info, &found->error) && S_ISDIR(info.st_mode);
    g_autoptr(GPtrArray) files = is_folder ? list_folder(path, &found->error) : NULL;
    found->processes = g_ptr_array_new();
    for (guint i = 0; files && i < files->len; i++)
        add_process_of_file(found->processes, files->pdata[i]);
}

static GPtrArray *list_processes(const char *folder, unsigned threads, GError **error)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *root = g_build_filename(folder, REEF_PROCESS_FOLDER, NULL);
    struct stat info;
    if (!reef_look_at(root, &info, error))
        return NULL;
    if (info.st_mode == 0)
        return g_steal_pointer(&processes);

    g_autoptr(GPtrArray) subfolders = list_folder(root, error);
    if (!subfolders)
        return NULL;
    g_autofree struct subfolder *found = g_new0(struct subfolder, subfolders->len);
    reef_for_each_task(
        NULL, threads, subfolders->len,
        &(struct reef_parallel_job){&(struct listing){subfolders, found}, .work = list_subfolder});
    bool has_failed = false;
    for (guint i = 0; i < subfolders->len; i++) {
        for (guint j = 0; j < found[i].processes->len; j++)
            g_ptr_array_add(processes, found[i].processes->pdata[j]);
        g_ptr_array_unref(found[i].processes);
        if (found[i].error && !has_failed)
            has_failed = !reef_fail(error, "%s", found[i].error->message);
        g_clear_error(&found[i].error);
    }
    return has_failed ? NULL : g_steal_pointer(&processes);
}

GPtrArray *reef_list_processes(const char *path, unsigned threads, char **folder, GError **error)
{
    *folder = find_folder(path, error);
    if (!*folder || !check_anchor(*folder, error))
        return NULL;
    // The trace may be growing, so the chief's list holds for all.
    GPtrArray *processes =
        reef_is_chief() ? list_processes(*folder, threads, error) : g_ptr_array_new_with_free_func(g_free);
    if (!processes || reef_crew_size() == 1)
        return processes;
    GByteArray *paths = g_byte_array_new();
    for (guint i = 0; i < processes->len; i++)
        reef_put_text(paths, processes->pdata[i]);
    g_autoptr(GByteArray) listed = reef_crew_broadcast(REEF_CHIEF, paths);
    for (struct reef_bytes bytes = reef_bytes_of(listed); !reef_is_chief() && reef_bytes_left(&bytes) > 0;)
        g_ptr_array_add(processes, g_strdup(reef_take_text(&bytes)));
    return processes;
}
