#include "archive/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

int reef_open_to_read(const char *path)
{
    // Without O_NONBLOCK, a named pipe in the file's place would hang us.
    return TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

ssize_t reef_read_at(int descriptor, void *out, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t got = 1; done < size && got > 0; done += (size_t)got) {
        got =
            TEMP_FAILURE_RETRY(pread(descriptor, (uint8_t *)out + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
    }
    return (ssize_t)done;
}

bool reef_look_at(const char *path, struct stat *info, GError **error)
{
    if (stat(path, info) == 0)
        return true;
    *info = (struct stat){0};
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || reef_fail_errno(error, path, "open");
}

// False with errno set.
static bool read_names(DIR *folder, GPtrArray *names)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno == 0;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
}

GPtrArray *reef_list_folder(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    DIR *folder = opendir(path);
    bool is_whole = (folder && read_names(folder, names)) || reef_fail_errno(error, path, "list the folder");
    if (folder)
        closedir(folder);
    return is_whole ? g_steal_pointer(&names) : NULL;
}

enum { MOST_COUNTED = 2048 };

static unsigned descriptors_in_reach(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (unsigned)MIN(limit.rlim_cur, MOST_COUNTED) : 0;
}

void reef_make_room_for_descriptors(void)
{
    int any = open("/", O_PATH | O_CLOEXEC);
    if (any < 0)
        return;
    int highest = fcntl(any, F_DUPFD_CLOEXEC, (int)descriptors_in_reach() - 1);
    if (highest >= 0)
        close(highest);
    close(any);
}

// Listing /proc/self/fd would itself take one.
unsigned reef_free_descriptors(void)
{
    unsigned count = descriptors_in_reach();
    struct pollfd all[MOST_COUNTED];
    for (unsigned i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = (int)i};
    if (poll(all, count, 0) < 0)
        return 0;
    unsigned unused = 0;
    for (unsigned i = 0; i < count; i++)
        unused += (all[i].revents & POLLNVAL) != 0;
    return unused;
}
