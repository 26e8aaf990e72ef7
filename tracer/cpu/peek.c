#include "tracer/cpu/peek.h"

#include "tracer/core/guest.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

static atomic_bool kernel_refuses_copies;
// The thread's id, because the process's stops working once the main thread has left.
static REEF_THREAD_LOCAL long own_id;

void reef_peek_forget_after_fork(void)
{
    own_id = 0;
}

// rt_sigprocmask reads its set before it rejects the operation, so its error tells if a page is readable.
static bool is_readable(uintptr_t page)
{
    enum { NO_OPERATION = -1 };
    return page != 0 && syscall(SYS_rt_sigprocmask, NO_OPERATION, page, NULL, NSIG / 8) != 0 &&
           errno == EINVAL;
}

__attribute__((no_sanitize("address"))) static size_t probe_and_copy(uintptr_t address, char *out,
                                                                     size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t within_page = (address + i) % SMALLEST_PAGE;
        if ((i == 0 || within_page == 0) && !is_readable(address + i - within_page))
            return i;
        out[i] = *(const volatile char *)(address + i);
    }
    return size;
}

size_t reef_peek_some(uintptr_t address, void *out, size_t size)
{
    if (!kernel_refuses_copies) {
        struct iovec to = {out, size};
        struct iovec from = {(void *)address, size};
        own_id = own_id ? own_id : syscall(SYS_gettid);
        long copied = syscall(SYS_process_vm_readv, own_id, &to, 1L, &from, 1L, 0L);
        if (copied >= 0 || errno == EFAULT || errno == EINVAL)
            return copied > 0 ? (size_t)copied : 0;
        kernel_refuses_copies = true; // as some sandboxes do
    }
    return probe_and_copy(address, out, size);
}

bool reef_peek_text(uintptr_t address, char *out, size_t size)
{
    return memchr(out, 0, reef_peek_some(address, out, size)) != NULL;
}
