// With these two, libc's headers would rename the functions below, or define them inline.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include "tracer/io/wrappers.h"

#include "tracer/core/reentry.h"
#include "tracer/io/files.h"
#include "tracer/io/transfer.h"

#include <errno.h>
#include <unistd.h>

// Each shape of call gives its parameters, its arguments, and the request's offset, size and vector.
#define PLAIN(data) (int fd, data, size_t size), (fd, buffer, size), (REEF_AT_POINTER, size, NULL)
#define AT(data, off) \
    (int fd, data, size_t size, off offset), (fd, buffer, size, offset), (offset, size, NULL)
#define CHECKED \
    (int fd, void *buffer, size_t size, size_t room), (fd, buffer, size, room), (REEF_AT_POINTER, size, NULL)
#define CHECKED_AT(off)                                                                             \
    (int fd, void *buffer, size_t size, off offset, size_t room), (fd, buffer, size, offset, room), \
        (offset, size, NULL)
#define VECTOR                                                            \
    (int fd, const struct iovec *vector, int count), (fd, vector, count), \
        (REEF_AT_POINTER, (size_t)count, vector)
#define VECTOR_AT(off)                                                                        \
    (int fd, const struct iovec *vector, int count, off offset), (fd, vector, count, offset), \
        (offset, (size_t)count, vector)
#define VECTOR_WITH_FLAGS(off)                                              \
    (int fd, const struct iovec *vector, int count, off offset, int flags), \
        (fd, vector, count, offset, flags), (offset, (size_t)count, vector)
#define WHOLE (int fd), (fd), (REEF_AT_POINTER, 0, NULL)

// Result, symbol, the call that it counts as, shape.
#define FUNCTIONS(X)                                              \
    X(ssize_t, read, read, PLAIN(void *buffer))                   \
    X(ssize_t, __read_chk, read, CHECKED)                         \
    X(ssize_t, pread, pread, AT(void *buffer, off_t))             \
    X(ssize_t, pread64, pread, AT(void *buffer, off64_t))         \
    X(ssize_t, __pread_chk, pread, CHECKED_AT(off_t))             \
    X(ssize_t, __pread64_chk, pread, CHECKED_AT(off64_t))         \
    X(ssize_t, readv, readv, VECTOR)                              \
    X(ssize_t, preadv, preadv, VECTOR_AT(off_t))                  \
    X(ssize_t, preadv64, preadv, VECTOR_AT(off64_t))              \
    X(ssize_t, preadv2, preadv, VECTOR_WITH_FLAGS(off_t))         \
    X(ssize_t, preadv64v2, preadv, VECTOR_WITH_FLAGS(off64_t))    \
    X(ssize_t, write, write, PLAIN(const void *buffer))           \
    X(ssize_t, pwrite, pwrite, AT(const void *buffer, off_t))     \
    X(ssize_t, pwrite64, pwrite, AT(const void *buffer, off64_t)) \
    X(ssize_t, writev, writev, VECTOR)                            \
    X(ssize_t, pwritev, pwritev, VECTOR_AT(off_t))                \
    X(ssize_t, pwritev64, pwritev, VECTOR_AT(off64_t))            \
    X(ssize_t, pwritev2, pwritev, VECTOR_WITH_FLAGS(off_t))       \
    X(ssize_t, pwritev64v2, pwritev, VECTOR_WITH_FLAGS(off64_t))  \
    X(int, fsync, fsync, WHOLE)                                   \
    X(int, fdatasync, fdatasync, WHOLE)

#define SLOT(result, symbol, ...) void *_Atomic symbol;
static struct {
    FUNCTIONS(SLOT)
    void *_Atomic close;
} hidden;

static void *next(void *_Atomic *slot, const char *name)
{
    void *function = atomic_load_explicit(slot, memory_order_relaxed);
    if (REEF_UNLIKELY(!function)) {
        int saved_errno = errno;
        function = reef_next_symbol(slot, name);
        errno = saved_errno;
    }
    return function;
}
#define NEXT(symbol) ((__typeof__(&(symbol)))next(&hidden.symbol, #symbol))

void reef_io_resolve(void)
{
#define RESOLVE(result, symbol, ...) next(&hidden.symbol, #symbol);
    FUNCTIONS(RESOLVE)
    next(&hidden.close, "close");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses): libc's names
// are reserved, and these macros take lists of parameters
#define UNWRAP(...) __VA_ARGS__
#define DEFINE(result_type, symbol, call, parameters, arguments, extent)      \
    REEF_EXPORT REEF_CANCELLABLE result_type symbol parameters                \
    {                                                                         \
        struct reef_io_request request = {REEF_IO_##call, fd, UNWRAP extent}; \
        struct reef_io_transfer transfer;                                     \
        reef_transfer_begin(&transfer, &request);                             \
        result_type result = NEXT(symbol) arguments;                          \
        reef_transfer_end(&transfer, result);                                 \
        return result;                                                        \
    }
#define DEFINE_SHAPE(result_type, symbol, call, shape) DEFINE(result_type, symbol, call, shape)
FUNCTIONS(DEFINE_SHAPE)

REEF_EXPORT int close(int fd)
{
    reef_file_forget(fd);
    return NEXT(close)(fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

// The linker sends the collector's own calls here (--wrap), past the wrappers above.
ssize_t __wrap_read(int fd, void *buffer, size_t size)
{
    return NEXT(read)(fd, buffer, size);
}

ssize_t __wrap_pread64(int fd, void *buffer, size_t size, off64_t offset)
{
    return NEXT(pread64)(fd, buffer, size, offset);
}

ssize_t __wrap_write(int fd, const void *buffer, size_t size)
{
    return NEXT(write)(fd, buffer, size);
}

ssize_t __wrap_pwrite64(int fd, const void *buffer, size_t size, off64_t offset)
{
    return NEXT(pwrite64)(fd, buffer, size, offset);
}
