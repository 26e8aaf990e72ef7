#include "tracer/core/guest.h"

#include "tracer/core/cancellation.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static REEF_THREAD_LOCAL struct {
    unsigned depth;
    int saved_errno;
    struct reef_cancellation cancellation;
    bool is_borrowed;
} hold;

// A signal handler sees a depth only between this and end_hold, and leaves the rest alone then.
static void begin_hold(void)
{
    int saved_errno = errno;
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    hold.depth = 1;
    atomic_signal_fence(memory_order_seq_cst);
    hold.saved_errno = saved_errno;
    hold.cancellation = cancellation;
}

static void end_hold(void)
{
    struct reef_cancellation cancellation = hold.cancellation;
    errno = hold.saved_errno;
    hold.is_borrowed = false;
    atomic_signal_fence(memory_order_seq_cst);
    hold.depth = 0;
    reef_allow_cancellation(cancellation);
}

void reef_lock(void)
{
    if (hold.depth > 0) {
        hold.depth++;
        return;
    }
    begin_hold();
    pthread_mutex_lock(&mutex);
}

bool reef_lock_if_free(void)
{
    if (hold.depth > 0)
        return false;
    begin_hold();
    if (pthread_mutex_trylock(&mutex) != 0) {
        end_hold();
        return false;
    }
    hold.is_borrowed = true;
    return true;
}

bool reef_lock_is_borrowed(void)
{
    return hold.is_borrowed;
}

void reef_unlock(void)
{
    if (hold.depth > 1) {
        hold.depth--;
        return;
    }
    pthread_mutex_unlock(&mutex);
    end_hold();
}

bool reef_lock_is_mine(void)
{
    return hold.depth > 0;
}

void reef_lock_reset_after_fork(void)
{
    pthread_mutex_init(&mutex, NULL);
    if (hold.depth > 0)
        pthread_mutex_lock(&mutex);
}

void reef_write_without_signals(int descriptor, const char *line, size_t length)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    if (write(descriptor, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    reef_allow_cancellation(cancellation);
}

static void say(const char *format, va_list arguments)
{
    int saved_errno = errno;
    char line[1024] = "reeftrace: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    length = strlen(line);
    line[length] = '\n';
    reef_write_without_signals(STDERR_FILENO, line, length + 1);
    errno = saved_errno;
}

void reef_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void reef_warn_once(const char *format, ...)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&warned))
        return;
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void *reef_next_symbol(void *_Atomic *slot, const char *name)
{
    if (!*slot)
        *slot = dlsym(RTLD_NEXT, name);
    return *slot;
}

// Not exported: it only takes the collector's own calls to the C library's version. Bash has one of its own,
// and a call to that before main() hides the whole environment from getenv.
int setenv(const char *name, const char *value, int replace)
{
    static void *_Atomic next;
    return ((int (*)(const char *, const char *, int))reef_next_symbol(&next, "setenv"))(name, value,
                                                                                         replace);
}
