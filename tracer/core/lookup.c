#include "tracer/core/lookup.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static bool is_ours(const void *symbol)
{
    Dl_info theirs;
    Dl_info ours;
    return dladdr(symbol, &theirs) && dladdr((void *)is_ours, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

struct object_search {
    size_t wanted;
    size_t seen;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct object_search *search = context;
    if (search->seen++ < search->wanted)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

// One at a time, since dlopen inside dl_iterate_phdr can deadlock.
static bool path_of_object(size_t index, struct object_search *search)
{
    search->wanted = index;
    search->seen = 0;
    return dl_iterate_phdr(copy_path, search);
}

void *reef_find_private_library(const char *symbol)
{
    struct object_search search;
    for (size_t index = 1; path_of_object(index, &search); index++) {
        void *object = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        const void *found = object ? dlsym(object, symbol) : NULL;
        if (found && !is_ours(found))
            return object;
        if (object)
            dlclose(object);
    }
    return NULL;
}

void reef_for_each_loaded(void (*visit)(const char *path))
{
    struct object_search search;
    for (size_t index = 1; path_of_object(index, &search); index++)
        visit(search.path);
}

bool reef_is_loaded(const char *part_of_path)
{
    struct object_search search;
    for (size_t index = 1; path_of_object(index, &search); index++)
        if (strstr(search.path, part_of_path))
            return true;
    return false;
}
