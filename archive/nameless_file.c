#include "archive/nameless_file.h"

#include "archive/failure.h"
#include "archive/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

FILE *reef_open_nameless_file(void)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("reeftrace-XXXXXX", &path, NULL);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    (void)fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    (void)fcntl(descriptor, F_SETFL, O_NOATIME); // each of its many small reads would look at the clock
    return fdopen(descriptor, "w+");
}

void reef_read_back(FILE *file, void *out, size_t size, uint64_t offset)
{
    errno = ENODATA;
    if (reef_read_at(fileno(file), out, size, offset) != (ssize_t)size)
        reef_end_for_lost_file();
}

void reef_end_for_lost_file(void)
{
    reef_end_process(g_get_tmp_dir(), "read back a temporary file");
}

uint64_t reef_largest_file(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}
