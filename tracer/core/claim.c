#include "tracer/core/claim.h"

#include "archive/format.h"
#include "archive/identity.h"
#include "tracer/core/guest.h"
#include "tracer/core/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLACING_FOLDER ".replacing"

enum { MOST_SIBLINGS = 10000, NAP_US = 2000, NAPS_FOR_A_LINE = 1000, NAPS_FOR_REPLACING = 60000 };

enum outcome { TAKEN_NOW, ALREADY_OURS, THEIRS, FAILED };

bool reef_join_path(char path[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool reef_make_folders(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    char partial[PATH_MAX];
    if (errno != ENOENT || !reef_join_path(partial, path, ""))
        return false;
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(partial, 0777) != 0 && errno != EEXIST && access(partial, F_OK) != 0)
            return false;
        *slash = '/';
    }
    return true;
}

static enum outcome compare_file(const char *path, const char *content)
{
    char found[128];
    // Its creator may not have written it yet.
    for (int nap = 0; reef_read_small_file(path, found, sizeof found) == 0 && nap < NAPS_FOR_A_LINE; nap++)
        usleep(NAP_US);
    return strcmp(found, content) == 0 ? ALREADY_OURS : THEIRS;
}

static bool write_new_file(const char *path, const char *content)
{
    if (!reef_size_is_allowed(strlen(content)))
        return false;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool written = write(descriptor, content, strlen(content)) == (ssize_t)strlen(content);
    written &= close(descriptor) == 0;
    if (!written) {
        int cause = errno;
        unlink(path);
        errno = cause;
    }
    return written;
}

static enum outcome claim_file(const char *path, const char *content)
{
    if (write_new_file(path, content))
        return TAKEN_NOW;
    return errno == EEXIST ? compare_file(path, content) : FAILED;
}

// Whether it is a file, or a folder with anything in it.
static bool is_occupied(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOTDIR;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    closedir(folder);
    return entry != NULL;
}

// Links are not followed, so that nothing outside the trace can be deleted.
static DIR *open_subfolder(int parent, const char *name)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return descriptor < 0 ? NULL : fdopendir(descriptor);
}

static void delete_processes(const char *path)
{
    DIR *processes = open_subfolder(AT_FDCWD, path);
    for (const struct dirent *subfolder; processes && (subfolder = readdir(processes));) {
        DIR *files = subfolder->d_name[0] == '.' ? NULL : open_subfolder(dirfd(processes), subfolder->d_name);
        if (!files)
            continue;
        for (const struct dirent *file; (file = readdir(files));)
            if (reef_is_process_file(file->d_name))
                unlinkat(dirfd(files), file->d_name, 0);
        closedir(files);
        unlinkat(dirfd(processes), subfolder->d_name, AT_REMOVEDIR);
    }
    if (processes)
        closedir(processes);
}

// The new anchor comes last and at once, so whoever sees it knows that the old files are gone.
static enum outcome replace_trace(const char *folder, const char *anchor, const char *content)
{
    char found[128];
    reef_read_small_file(anchor, found, sizeof found);
    if (strcmp(found, content) == 0)
        return ALREADY_OURS;
    if (strncmp(found, REEF_ANCHOR_PREFIX, strlen(REEF_ANCHOR_PREFIX)) != 0)
        return THEIRS;
    char path[PATH_MAX];
    if (!reef_join_path(path, folder, REPLACING_FOLDER "/" REEF_ANCHOR_FILE) ||
        !write_new_file(path, content))
        return FAILED;
    char old[PATH_MAX];
    if (reef_join_path(old, folder, REEF_PROCESS_FOLDER))
        delete_processes(old);
    if (reef_join_path(old, folder, REEF_LAUNCH_FILE))
        unlink(old);
    return rename(path, anchor) == 0 ? TAKEN_NOW : FAILED;
}

static enum outcome replace_in_turn(const char *folder, const char *anchor, const char *content)
{
    char turn[PATH_MAX];
    if (!reef_join_path(turn, folder, REPLACING_FOLDER))
        return FAILED;
    for (int nap = 0; mkdir(turn, 0777) != 0; nap++) {
        if (errno != EEXIST)
            return FAILED;
        if (compare_file(anchor, content) == ALREADY_OURS)
            return ALREADY_OURS;
        if (nap == NAPS_FOR_REPLACING)
            return THEIRS;
        usleep(NAP_US);
    }
    enum outcome outcome = replace_trace(folder, anchor, content);
    int cause = errno;
    rmdir(turn);
    errno = cause;
    return outcome;
}

static enum outcome claim_anchor(const char *folder, const char *job, bool force)
{
    char anchor[PATH_MAX];
    char content[128];
    snprintf(content, sizeof content, REEF_ANCHOR_PREFIX "%d\njob %.64s\n", REEF_FORMAT_VERSION, job);
    if (!reef_join_path(anchor, folder, REEF_ANCHOR_FILE) || !reef_make_folders(folder))
        return FAILED;
    // The anchor is a trace's first file, so look for it only after seeing other files.
    if (access(anchor, F_OK) != 0 && is_occupied(folder) && access(anchor, F_OK) != 0)
        return THEIRS;
    enum outcome outcome = claim_file(anchor, content);
    return outcome == THEIRS && force ? replace_in_turn(folder, anchor, content) : outcome;
}

static enum outcome claim_one(const struct reef_claim *claim, const char *folder, bool force)
{
    enum outcome outcome = claim_anchor(folder, claim->job, force);
    if (outcome == THEIRS || outcome == FAILED || claim->launch[0] == 0 ||
        strcmp(claim->launch, claim->job) == 0)
        return outcome;
    char path[PATH_MAX];
    enum outcome launch =
        reef_join_path(path, folder, REEF_LAUNCH_FILE) ? claim_file(path, claim->launch) : FAILED;
    return launch == THEIRS || launch == FAILED ? launch : outcome;
}

bool reef_claim_folder(const struct reef_claim *claim, char folder[PATH_MAX])
{
    snprintf(folder, PATH_MAX, "%s", claim->wanted);
    enum outcome outcome = claim_one(claim, folder, claim->force);
    for (int sibling = 1; outcome == THEIRS && sibling <= MOST_SIBLINGS; sibling++) {
        snprintf(folder, PATH_MAX, "%s.%d", claim->wanted, sibling);
        outcome = claim_one(claim, folder, false);
        if (outcome == TAKEN_NOW)
            reef_say("%s is in use, so this job's trace goes to %s", claim->wanted, folder);
    }
    if (outcome == THEIRS)
        errno = EEXIST;
    return outcome == TAKEN_NOW || outcome == ALREADY_OURS;
}
