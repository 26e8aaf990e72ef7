// Kokkos aborts if its variables and its command line name different tools, so ours must step back in time.
#include "tracer/regions/kokkos.h"

#include "archive/identity.h"
#include "tracer/core/guest.h"
#include "tracer/core/loss.h"
#include "tracer/regions/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libreeftrace-kokkos.so"
#define VARIABLE "KOKKOS_TOOLS_LIBS"
// All that Kokkos before 3.7 reads. Later versions print a warning about it.
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
// The needless dot tells a value that we have set from one that the user has.
#define OUR_SPELLING "/./" LIBRARY

// Not bash's own version: see setenv in tracer/core/guest.c.
static void unset(const char *variable)
{
    static void *_Atomic next;
    ((__typeof__(&unsetenv))reef_next_symbol(&next, "unsetenv"))(variable);
}

// Takes back what the parent process has set. True if the user's own value remains.
static bool is_users(const char *variable)
{
    const char *value = getenv(variable);
    if (value && strstr(value, OUR_SPELLING))
        unset(variable);
    return getenv(variable) != NULL;
}

static bool command_names_tool(void)
{
    static const char option[] = "-kokkos-tools-lib";
    static char command[64 << 10];
    size_t length = reef_read_small_file("/proc/self/cmdline", command, sizeof command);
    return memmem(command, length, option, strlen(option)) != NULL;
}

static uintptr_t find_symbol(const char *symbol)
{
    uintptr_t found = (uintptr_t)dlsym(RTLD_DEFAULT, symbol);
    dlerror();
    return found;
}

// Kokkos before 3.7 also aborts if InitArguments name another tool than its variable.
static bool code_may_name_tool(uintptr_t in_kokkos)
{
    return reef_is_imported("_ZN6Kokkos10initializeENS_13InitArgumentsE", in_kokkos);
}

static bool find_library(char path[PATH_MAX])
{
    Dl_info self;
    char folder[PATH_MAX];
    if (!dladdr((void *)find_library, &self) || !realpath(self.dli_fname, folder))
        return false;
    *strrchr(folder, '/') = 0;
    bool fits = snprintf(path, PATH_MAX, "%s" OUR_SPELLING, folder) < PATH_MAX;
    // Kokkos splits the variable at semicolons.
    return fits && !strchr(path, ';') && access(path, R_OK) == 0;
}

static bool names_our_library(const char *variable)
{
    const char *value = getenv(variable);
    return value && strstr(value, LIBRARY);
}

void reef_kokkos_prepare(void)
{
    bool has_new_variable = is_users(VARIABLE);
    bool has_old_variable = is_users(OLD_VARIABLE);
    uintptr_t in_kokkos = find_symbol("_ZN6Kokkos10initializeERiPPc");
    bool is_old = in_kokkos && !find_symbol("_ZN6Kokkos10initializeERKNS_22InitializationSettingsE");
    char path[PATH_MAX];
    if (has_new_variable || has_old_variable || command_names_tool()) {
        if (in_kokkos && !names_our_library(VARIABLE) && !names_our_library(OLD_VARIABLE))
            reef_note_unseen("kokkos_unseen",
                             "Kokkos's labels are not traced: the job names a tool of its own");
    } else if (is_old && code_may_name_tool(in_kokkos)) {
        reef_note_unseen("kokkos_unseen",
                         "Kokkos's labels are not traced, as the program's InitArguments may name a tool. "
                         "If they do not, set " OLD_VARIABLE " to the path of " LIBRARY);
    } else if (find_library(path)) {
        setenv(is_old ? OLD_VARIABLE : VARIABLE, path, 1);
    }
}
