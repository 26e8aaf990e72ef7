// Preloaded, it spoils the writes to the folder FAULTY_FOLDER.
//   DISK_SPACE=N   the disk is full once this process has written or reserved N bytes
//   BY_QUOTA=1     what it runs into then is a quota
//   KILL_AT=N      SIGKILL comes halfway through the Nth write or deletion after faulty_disk_arm()
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct faults {
    const char *folder;
    size_t space;
    bool by_quota;
    long fatal_step;
} faults;
static atomic_bool is_armed;

// Read before there are threads, for getenv may crash while MPI_Init calls setenv. The collector's
// constructor may come before this one.
__attribute__((constructor)) static void read_faults(void)
{
    static bool is_read;
    if (is_read)
        return;
    const char *space = getenv("DISK_SPACE");
    const char *step = getenv("KILL_AT");
    faults = (struct faults){getenv("FAULTY_FOLDER"), space ? strtoul(space, NULL, 10) : SSIZE_MAX,
                             getenv("BY_QUOTA"), step ? strtol(step, NULL, 10) : 0};
    is_read = true;
}

void faulty_disk_arm(void)
{
    is_armed = true;
}

static bool is_faulty_path(const char *path)
{
    read_faults();
    return faults.folder && strncmp(path, faults.folder, strlen(faults.folder)) == 0;
}

static bool is_faulty(int descriptor)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && is_faulty_path(path);
}

static bool is_time_to_die(void)
{
    static atomic_long steps;
    return is_armed && ++steps == faults.fatal_step;
}

static int no_room(void)
{
    return faults.by_quota ? EDQUOT : ENOSPC;
}

// Returns how much of it there is room for.
static size_t take_space(size_t wanted)
{
    static atomic_size_t used;
    size_t space = faults.space;
    size_t before = atomic_fetch_add(&used, wanted);
    return before >= space ? 0 : wanted < space - before ? wanted : space - before;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    ssize_t (*next)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    if (!is_faulty(descriptor))
        return next(descriptor, data, size, offset);
    if (is_time_to_die()) {
        next(descriptor, data, size / 2, offset);
        raise(SIGKILL);
    }
    size_t room = take_space(size);
    if (room > 0)
        return next(descriptor, data, room, offset);
    errno = no_room();
    return -1;
}

int posix_fallocate64(int descriptor, off64_t offset, off64_t size)
{
    int (*next)(int, off64_t, off64_t) = dlsym(RTLD_NEXT, "posix_fallocate64");
    if (is_faulty(descriptor) && take_space((size_t)size) < (size_t)size)
        return no_room();
    return next(descriptor, offset, size);
}

int unlink(const char *path)
{
    if (is_faulty_path(path) && is_time_to_die())
        raise(SIGKILL);
    return unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
