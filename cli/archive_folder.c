#include "cli/archive_folder.h"

#include "archive/input.h"
#include "archive/plain/packed.h"
#include "cli/command.h"
#include "viz-export/otf2_export.h"

#include <sys/stat.h>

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
    g_autoptr(GPtrArray) names =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : reef_list_folder(path, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (!is_location_file(names->pdata[i]))
            return false;
    return names || !exists(folder, REEF_OTF2_NAME);
}

bool reef_lies_in_trace(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    for (char *slash = path + strlen(path); slash && slash > path; slash = strrchr(path, '/')) {
        *slash = 0;
        if (exists(path, REEF_ANCHOR_FILE) || exists(path, REEF_PACKED_INDEX))
            return true;
    }
    return false;
}

// `source` is an archive's anchor or its folder.
static bool holds_source(const char *folder, const char *source)
{
    g_autofree char *anchor = g_build_filename(folder, REEF_OTF2_NAME ".otf2", NULL);
    g_autofree char *real_anchor = realpath(anchor, NULL);
    g_autofree char *real_folder = realpath(folder, NULL);
    g_autofree char *real_source = realpath(source, NULL);
    return real_source &&
           (g_strcmp0(real_source, real_anchor) == 0 || g_strcmp0(real_source, real_folder) == 0);
}

struct reef_output *reef_output_archive(const char *folder, const char *source, const char *const *parts,
                                        bool force)
{
    if (folder[0] && (reef_lies_in_trace(folder) || holds_source(folder, source)))
        reef_refuse("%s: lies in a trace, which is never written to; choose another folder", folder);
    else if (folder[0] && !holds_only_locations(folder))
        reef_refuse("%s/" REEF_OTF2_NAME ": is in the way, and is no part of an OTF2 archive", folder);
    else
        return reef_output_folder(folder, parts, force);
    return NULL;
}
