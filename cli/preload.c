#include "cli/preload.h"

#include "cli/command.h"

#include <errno.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static char *own_folder(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(self ? self : "");
}

// Found relative to this program, so that a prefix can be moved, and a build can run in place.
char *reef_find_library(const char *name, const char *build_folder)
{
    const char *const folders[] = {REEF_LIBRARY_FROM_BINDIR, build_folder};
    g_autofree char *here = own_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *relative = g_build_filename(folders[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, here);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void prepend(const char *variable, const char *value)
{
    const char *old = g_getenv(variable);
    g_autofree char *joined = old && old[0] ? g_strconcat(value, ":", old, NULL) : g_strdup(value);
    g_setenv(variable, joined, TRUE);
}

bool reef_preload(const char *name, const char *build_folder)
{
    g_autofree char *library = reef_find_library(name, build_folder);
    if (!library) {
        g_autofree char *here = own_folder();
        return !reef_refuse("%s/" REEF_LIBRARY_FROM_BINDIR "/%s: not found; the installation is incomplete",
                            here, name);
    }
    const char *old = g_getenv("LD_PRELOAD");
    if (old && strstr(old, name))
        return true;
    // LD_PRELOAD splits at spaces, and has no quoting. The search path does not.
    const char *separator = strpbrk(library, strchr(library, ' ') ? ":;" : ":");
    if (separator)
        return !reef_refuse("%s: the loader splits paths at '%c'; move the installation to one without it",
                            library, *separator);
    g_autofree char *folder = g_path_get_dirname(library);
    if (strchr(library, ' '))
        prepend("LD_LIBRARY_PATH", folder);
    prepend("LD_PRELOAD", strchr(library, ' ') ? name : library);
    // A program built with AddressSanitizer would refuse to start behind a preloaded library.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

int reef_refuse_to_run(const char *program, int cause)
{
    reef_refuse("%s: cannot run: %s", program, g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
