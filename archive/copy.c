#include "archive/copy.h"

#include "archive/frame_file.h"
#include "archive/input.h"
#include "archive/kept_names.h"
#include "archive/load.h"
#include "archive/progress.h"
#include "archive/relay.h"

#include <stdio.h>

static bool copy_bytes(const struct reef_frame_file *file, const char *to, GError **error)
{
    enum { PIECE_SIZE = 256 << 10 };
    FILE *out = fopen(to, "wxe");
    if (!out)
        return reef_fail_errno(error, to, "write");
    g_autofree uint8_t *piece = g_malloc(PIECE_SIZE);
    ssize_t got = 1;
    for (uint64_t done = 0; done < file->size && got > 0 && !ferror(out); done += (uint64_t)got)
        if ((got = reef_read_at(file->descriptor, piece, MIN(file->size - done, PIECE_SIZE), done)) > 0)
            fwrite(piece, 1, (size_t)got, out);
    bool is_read = got >= 0 || reef_fail_errno(error, file->path, "read");
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed ? is_read : is_read && reef_fail_errno(error, to, "write");
}

// A file that does not exist is left out.
static bool copy_file(const char *from_folder, const char *to_folder, const char *name, GError **error)
{
    g_autofree char *from = g_build_filename(from_folder, name, NULL);
    g_autofree char *to = g_build_filename(to_folder, name, NULL);
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, from, "", error))
        return false;
    bool is_copied = file.descriptor < 0 || copy_bytes(&file, to, error);
    reef_frame_file_close(&file, NULL);
    return is_copied;
}

// Events move from the live file to the events file, and their definitions are written before either.
static bool copy_process(const char *stem, const char *folder, GError **error)
{
    static const char *const suffixes[] = {REEF_LIVE_SUFFIX, REEF_EVENTS_SUFFIX, REEF_DEFINITIONS_SUFFIX};
    g_autofree char *from = g_path_get_dirname(stem);
    g_autofree char *subfolder = g_path_get_basename(from);
    g_autofree char *to = g_build_filename(folder, REEF_PROCESS_FOLDER, subfolder, NULL);
    if (g_mkdir_with_parents(to, ACCESSPERMS) != 0)
        return reef_fail_errno(error, to, "make the folder");
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strconcat(strrchr(stem, '/') + 1, suffixes[i], NULL);
        if (!copy_file(from, to, name, error))
            return false;
    }
    return true;
}

struct copying {
    const GPtrArray *processes;
    const char *folder;
};

static bool put_copy(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                     GError **error)
{
    (void)reading;
    (void)parcel;
    const struct copying *copying = context;
    return copy_process(copying->processes->pdata[index], copying->folder, error);
}

bool reef_copy_trace(const char *path, const char *folder, unsigned threads, GError **error)
{
    static const char *const others[] = {REEF_NAMES_FILE, REEF_LAUNCH_FILE, REEF_ANCHOR_FILE};
    g_autofree char *root = NULL;
    g_autoptr(GPtrArray) processes = reef_list_processes(path, threads, &root, error);
    if (!processes)
        return false;
    REEF_STAGE("Copying", REEF_PROGRESS_ITEMS, processes->len);
    if (!reef_relay(&(struct reef_relay){NULL, threads, processes->len, false,
                                         &(struct copying){processes, folder}, .put = put_copy},
                    error))
        return false;
    for (size_t i = 0; reef_is_chief() && i < G_N_ELEMENTS(others); i++)
        if (!copy_file(root, folder, others[i], error))
            return false;
    reef_crew_meet();
    return true;
}
