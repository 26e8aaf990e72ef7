#include "tracer/core/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// Programs count on getting the lowest free descriptors, and scripts name low ones themselves.
enum { HIGH_DESCRIPTOR = 900, FEW_DESCRIPTORS = 8 };

// We only ever use pwrite, so the file position is free to mark a descriptor as ours. Unlike fstat,
// lseek asks nothing of a network file system.
static off_t mark_of(const struct reef_output *output)
{
    return 0x5eef0001 + (off_t)((uintptr_t)output >> 3 & 0xffff) * 2;
}

int reef_move_descriptor_high(int descriptor)
{
    struct rlimit limit;
    int floor = HIGH_DESCRIPTOR;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < HIGH_DESCRIPTOR + FEW_DESCRIPTORS)
        floor = (int)limit.rlim_cur - FEW_DESCRIPTORS;
    int high = floor > descriptor ? fcntl(descriptor, F_DUPFD_CLOEXEC, floor) : -1;
    if (high < 0 && descriptor <= STDERR_FILENO)
        high = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (high < 0 && descriptor > STDERR_FILENO)
        return descriptor;
    close(descriptor);
    return high;
}

static bool open_marked(struct reef_output *output, int flags)
{
    int descriptor = open(output->path, O_RDWR | O_CLOEXEC | flags, 0666);
    output->descriptor = descriptor < 0 ? -1 : reef_move_descriptor_high(descriptor);
    if (output->descriptor >= 0)
        lseek(output->descriptor, mark_of(output), SEEK_SET);
    return output->descriptor >= 0;
}

static bool is_ours(const struct reef_output *output)
{
    return output->path[0] && output->descriptor >= 0 &&
           lseek(output->descriptor, 0, SEEK_CUR) == mark_of(output);
}

bool reef_output_create(struct reef_output *output, const char *stem, const char *suffix)
{
    errno = ENAMETOOLONG;
    if (snprintf(output->path, sizeof output->path, "%s%s", stem, suffix) < PATH_MAX &&
        open_marked(output, O_CREAT | O_EXCL))
        return true;
    output->path[0] = 0;
    return false;
}

int reef_output_descriptor(struct reef_output *output)
{
    return is_ours(output) || open_marked(output, 0) ? output->descriptor : -1;
}

bool reef_size_is_allowed(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool reef_output_write(struct reef_output *output, uint64_t offset, const void *data, size_t size)
{
    int descriptor = reef_size_is_allowed(offset + size) ? reef_output_descriptor(output) : -1;
    if (descriptor < 0)
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return false;
    }
    return true;
}

void reef_output_close(struct reef_output *output)
{
    if (is_ours(output))
        close(output->descriptor);
    output->path[0] = 0;
}

void reef_output_delete(struct reef_output *output)
{
    // Closed first: on NFS, deleting an open file leaves a hidden one behind.
    if (is_ours(output))
        close(output->descriptor);
    if (output->path[0])
        unlink(output->path);
    output->path[0] = 0;
}
