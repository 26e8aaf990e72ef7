#include "cli/output.h"

#include "archive/crew.h"
#include "cli/command.h"
#include "cli/unfinished.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };
#define STAGED_FILE "output"

static bool exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

static int refuse_to_write(const char *path)
{
    return reef_refuse("%s: cannot write: %s", path, g_strerror(errno));
}

static int refuse_to_replace(const char *path)
{
    return reef_refuse("%s: exists already; add --force to replace it", path);
}

static struct reef_output *output_new(const char *name, bool force)
{
    struct reef_output *output = g_new(struct reef_output, 1);
    *output = (struct reef_output){.name = g_strdup(name), .force = force};
    return output;
}

static void output_free(struct reef_output *output)
{
    g_clear_pointer(&output->unfinished, reef_unfinished_folder_free);
    g_free(output->name);
    g_free(output->target);
    g_free(output->folder);
    g_free(output);
}

char *reef_follow_link(const char *path)
{
    g_autofree char *next = g_file_read_link(path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    return !next || g_path_is_absolute(next) ? g_steal_pointer(&next) : g_build_filename(folder, next, NULL);
}

// Where the links lead, also if nothing is there yet. NULL for what a new file cannot replace: a pipe, a
// device, or a descriptor such as /dev/stdout.
static char *find_target(const char *path)
{
    g_autofree char *target = g_strdup(path);
    for (int links = 0; links < MOST_LINKS; links++) {
        g_autofree char *folder = g_path_get_dirname(target);
        g_autofree char *real_folder = realpath(folder, NULL);
        struct stat info;
        if (!real_folder || g_str_has_prefix(real_folder, "/proc/"))
            return NULL;
        if (lstat(target, &info) != 0)
            return errno == ENOENT && target[0] ? g_steal_pointer(&target) : NULL;
        char *next = reef_follow_link(target);
        if (!next)
            return S_ISREG(info.st_mode) ? g_steal_pointer(&target) : NULL;
        g_free(target);
        target = next;
    }
    return NULL;
}

static FILE *open_staged(struct reef_output *output)
{
    struct stat older;
    bool replaces = stat(output->target, &older) == 0;
    if (replaces && access(output->target, W_OK) != 0)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->target);
    output->unfinished = reef_unfinished_folder_new(folder, false);
    if (!output->unfinished && replaces) // a file may be writable in a folder that is not
        output->unfinished = reef_unfinished_folder_new(g_get_tmp_dir(), false);
    if (!output->unfinished)
        return NULL;
    g_autofree char *staged = g_build_filename(output->unfinished->path, STAGED_FILE, NULL);
    FILE *stream = fopen(staged, "we");
    if (stream && replaces)
        fchmod(fileno(stream), older.st_mode & ACCESSPERMS);
    return stream;
}

struct reef_output *reef_output_file(const char *path, bool force)
{
    if (!reef_is_chief())
        path = "/dev/null";
    struct reef_output *output = output_new(path ? path : "standard output", force);
    output->target = path ? find_target(path) : NULL;
    if (output->target && !force && exists(output->target)) {
        refuse_to_replace(path);
    } else {
        output->stream = output->target ? open_staged(output) : path ? fopen(path, "ae") : stdout;
        // A launcher may pose as a terminal, and would then have to pass on each line by itself.
        static char unwritten[64 << 10];
        if (output->stream == stdout)
            (void)setvbuf(stdout, unwritten, _IOFBF, sizeof unwritten);
        if (output->stream)
            return output;
        refuse_to_write(output->name);
    }
    output_free(output);
    return NULL;
}

static bool copy_over(const char *from, const char *to)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(from, FALSE, NULL);
    FILE *out = mapped ? fopen(to, "we") : NULL;
    if (!out)
        return false;
    size_t size = g_mapped_file_get_length(mapped);
    bool is_written = size == 0 || fwrite(g_mapped_file_get_contents(mapped), size, 1, out) == 1;
    return fclose(out) == 0 && is_written;
}

static int place_file(const struct reef_output *output)
{
    g_autofree char *staged = g_build_filename(output->unfinished->path, STAGED_FILE, NULL);
    if (!output->force && exists(output->target))
        return refuse_to_replace(output->name);
    bool is_placed = rename(staged, output->target) == 0 || copy_over(staged, output->target);
    return is_placed ? 0 : refuse_to_write(output->name);
}

static int check_parts(const struct reef_output *output)
{
    guint count = g_strv_length((char **)output->parts);
    g_autofree char *anchor = g_build_filename(output->name, output->parts[count - 1], NULL);
    if (exists(anchor))
        return output->force ? 0 : refuse_to_replace(anchor);
    for (guint i = 0; i < count; i++) {
        g_autofree char *part = g_build_filename(output->name, output->parts[i], NULL);
        if (exists(part))
            return reef_refuse("%s: is in the way, and is no part of an earlier output", part);
    }
    return 0;
}

static bool stage_folder(struct reef_output *output)
{
    if (output->name[0] == 0)
        return !reef_refuse("the output's path is empty");
    if (check_parts(output) != 0)
        return false;
    output->unfinished = reef_unfinished_folder_new(output->name, true);
    return output->unfinished || !refuse_to_write(output->name);
}

// The path itself, unless it is a link to a folder that has yet to be made.
static char *find_folder(const char *path)
{
    char *folder = g_strdup(path);
    for (int links = 0; links < MOST_LINKS && access(folder, F_OK) != 0; links++) {
        for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
            folder[--length] = 0;
        char *next = reef_follow_link(folder);
        if (!next)
            break;
        g_free(folder);
        folder = next;
    }
    return folder;
}

struct reef_output *reef_output_folder(const char *path, const char *const *parts, bool force)
{
    g_autofree char *folder = find_folder(path);
    struct reef_output *output = output_new(folder, force);
    output->parts = parts;
    if (reef_is_chief() && !stage_folder(output)) {
        output_free(output);
        return NULL;
    }
    GByteArray *name = g_byte_array_new();
    if (output->unfinished)
        g_byte_array_append(name, (uint8_t *)output->unfinished->path,
                            (guint)strlen(output->unfinished->path) + 1);
    output->folder = (char *)g_byte_array_free(reef_crew_broadcast(REEF_CHIEF, name), FALSE);
    return output;
}

static bool move_part(const char *from_folder, const char *to_folder, const char *name)
{
    g_autofree char *from = g_build_filename(from_folder, name, NULL);
    g_autofree char *to = g_build_filename(to_folder, name, NULL);
    return (!exists(from) && errno == ENOENT) || rename(from, to) == 0;
}

// The anchor leaves first and comes last, so a folder with an anchor is whole.
static int place_parts(const struct reef_output *output)
{
    if (check_parts(output) != 0)
        return REEF_EXIT_REFUSED;
    g_autofree char *older = g_build_filename(output->folder, ".older", NULL);
    guint count = g_strv_length((char **)output->parts);
    guint staying = count;
    guint placed = 0;
    bool has_room = mkdir(older, S_IRWXU) == 0;
    while (has_room && staying > 0 && move_part(output->name, older, output->parts[staying - 1]))
        staying--;
    while (staying == 0 && placed < count && move_part(output->folder, output->name, output->parts[placed]))
        placed++;
    if (placed == count)
        return 0;
    int status = refuse_to_write(output->name);
    while (placed > 0)
        move_part(output->name, output->folder, output->parts[--placed]);
    for (; staying < count; staying++)
        move_part(older, output->name, output->parts[staying]);
    return status;
}

int reef_output_finish(struct reef_output *output, int status)
{
    if (output->stream && status == REEF_EXIT_REFUSED)
        fclose(output->stream);
    else if (output->stream)
        status = reef_close_output(output->stream, output->name, status);
    reef_crew_meet();
    if (output->unfinished && status != REEF_EXIT_REFUSED) {
        reef_hold_signals();
        if ((output->parts ? place_parts(output) : place_file(output)) != 0)
            status = REEF_EXIT_REFUSED;
        reef_release_signals();
    }
    output_free(output);
    return status;
}
