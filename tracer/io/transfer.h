// The frame around every POSIX call that reads, writes or syncs. Safe in a signal handler, and keeps errno.
#ifndef REEF_IO_TRANSFER_H
#define REEF_IO_TRANSFER_H

#include "tracer/core/thread.h"

#include <sys/uio.h>

#define REEF_IO_CALLS(X) \
    X(read, READ)        \
    X(pread, READ)       \
    X(readv, READ)       \
    X(preadv, READ)      \
    X(write, WRITE)      \
    X(pwrite, WRITE)     \
    X(writev, WRITE)     \
    X(pwritev, WRITE)    \
    X(fsync, FLUSH)      \
    X(fdatasync, FLUSH)

enum reef_io_call {
#define X(name, mode) REEF_IO_##name,
    REEF_IO_CALLS(X)
#undef X
        REEF_IO_CALL_COUNT
};

enum { REEF_AT_POINTER = -1 }; // in place of an offset

struct reef_io_request {
    enum reef_io_call call;
    int descriptor;
    int64_t offset;
    size_t size; // bytes, or the length of `vector` if there is one
    const struct iovec *vector;
};

struct reef_io_transfer {
    const struct reef_io_request *request;
    struct reef_thread *thread; // NULL if the call is not recorded
    uint32_t region;
    uint32_t file;
    uint64_t id;
    uint64_t began_ticks;

    // How the block stood before and after the records that announce the call.
    uint32_t generation;
    uint64_t fill_before;
    uint64_t ticks_before;
    uint64_t offered_fill;
};

// Nothing is held between the two, so the call may be cancelled, or left by longjmp.
void reef_transfer_begin(struct reef_io_transfer *transfer, const struct reef_io_request *request);
void reef_transfer_end(struct reef_io_transfer *transfer, ssize_t result);

#endif
