#include "common/folder_pattern.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool append(char path[PATH_MAX], const char *text, size_t length)
{
    size_t used = strlen(path);
    if (used + length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + used, text, length);
    path[used + length] = 0;
    return true;
}

static bool quote(const char *folder, char pattern[PATH_MAX])
{
    bool fits = true;
    pattern[0] = 0;
    for (; *folder && fits; folder++)
        fits = *folder == '%' ? append(pattern, "%%", 2) : append(pattern, folder, 1);
    return fits;
}

bool reef_pattern_make_absolute(const char *pattern, char absolute[PATH_MAX])
{
    char real[PATH_MAX];
    absolute[0] = 0;
    if (pattern[0] != '/' &&
        !(getcwd(real, sizeof real) && quote(real, absolute) && append(absolute, "/", real[1] != 0)))
        return false;
    if (!append(absolute, pattern, strlen(pattern)))
        return false;
    // A sibling's name is the folder's own with a number, so the path must end in that name.
    for (size_t length = strlen(absolute); length > 1 && absolute[length - 1] == '/';)
        absolute[--length] = 0;
    const char *name = strrchr(absolute, '/') + 1;
    bool is_dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    return !is_dots || !realpath(pattern, real) || quote(real, absolute);
}

static const char *job_id(const char *fallback)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *id = getenv(variables[i]);
        if (id && id[0])
            return id;
    }
    return fallback;
}

bool reef_pattern_expand(const char *pattern, const char *job, char folder[PATH_MAX])
{
    const char *id = job_id(job);
    bool fits = true;
    folder[0] = 0;
    for (; *pattern && fits; pattern++) {
        bool is_field = pattern[0] == '%' && (pattern[1] == 'j' || pattern[1] == '%');
        pattern += is_field;
        fits = is_field && *pattern == 'j' ? append(folder, id, strlen(id)) : append(folder, pattern, 1);
    }
    return fits;
}
