#include "viz-export/otf2_staging.h"

#include "archive/format.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// The anchor comes last, so that an archive with an anchor is whole.
static const char *const parts[] = {REEF_OTF2_NAME, REEF_OTF2_NAME ".def", REEF_OTF2_NAME ".otf2"};

static bool exists(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat info;
    return lstat(path, &info) == 0;
}

static bool is_location_file(const char *name)
{
    static const char *const suffixes[] = {".evt", ".def", ".snap", NULL};
    return g_ascii_isdigit(name[0]) && g_strv_contains(suffixes, name + strspn(name, "0123456789"));
}

static bool holds_only_locations(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, REEF_OTF2_NAME, NULL);
    g_autoptr(GDir) entries = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    const char *name = NULL;
    while (entries && (name = g_dir_read_name(entries)) && is_location_file(name))
        continue;
    return entries ? name == NULL : !exists(folder, REEF_OTF2_NAME);
}

static void remove_archive(const char *folder)
{
    for (size_t i = G_N_ELEMENTS(parts); i-- > 0;) {
        g_autofree char *path = g_build_filename(folder, parts[i], NULL);
        g_autoptr(GDir) entries = i == 0 ? g_dir_open(path, 0, NULL) : NULL;
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *file = g_build_filename(path, name, NULL);
            if (is_location_file(name))
                unlink(file);
        }
        remove(path);
    }
}

static bool lies_in_trace(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    for (char *slash = path + strlen(path); slash && slash > path; slash = strrchr(path, '/')) {
        *slash = 0;
        if (exists(path, REEF_ANCHOR_FILE))
            return true;
    }
    return false;
}

static bool may_write(const char *folder, bool force, GError **error)
{
    if (folder[0] == 0)
        return reef_fail(error, "the output's path is empty");
    if (lies_in_trace(folder))
        return reef_fail(error, "%s: lies in a trace, which is never written to; choose another folder",
                         folder);
    if (!holds_only_locations(folder))
        return reef_fail(error, "%s/" REEF_OTF2_NAME ": is in the way, and is no part of an OTF2 archive",
                         folder);
    for (size_t i = G_N_ELEMENTS(parts); i-- > 0 && !force;)
        if (exists(folder, parts[i]))
            return reef_fail(error, "%s/%s: exists already; add --force to replace it", folder, parts[i]);
    return g_mkdir_with_parents(folder, 0777) == 0 || reef_fail_errno(error, folder, "make the folder");
}

char *reef_staging_begin(const char *folder, bool force, GError **error)
{
    g_autofree char *staging = g_build_filename(folder, ".unfinished-XXXXXX", NULL);
    if (!may_write(folder, force, error) ||
        (!g_mkdtemp(staging) && !reef_fail_errno(error, folder, "write to the folder")))
        return NULL;
    return g_steal_pointer(&staging);
}

bool reef_staging_commit(const char *staging, const char *folder, GError **error)
{
    remove_archive(folder);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *from = g_build_filename(staging, parts[i], NULL);
        g_autofree char *to = g_build_filename(folder, parts[i], NULL);
        if (rename(from, to) != 0)
            return reef_fail_errno(error, to, "move it into place");
    }
    return true;
}

void reef_staging_remove(const char *staging)
{
    remove_archive(staging);
    rmdir(staging);
}
