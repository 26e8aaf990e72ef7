// Cancels a thread while the collector works on it. The thread asks for asynchronous cancellation, which libc
// also turns on within every call that may block.
#include "tests/survival/scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// AddressSanitizer's marks would stay on the stack that a cancellation unwinds.
#define UNWOUND __attribute__((no_sanitize("address")))

enum moment { NEVER, LOCKED, UNLOCKING };
enum { CANCEL_SIGNAL = 32 };

typedef int mutex_function(pthread_mutex_t *);
static mutex_function *real_trylock;
static mutex_function *real_unlock;

static _Thread_local volatile enum moment awaited;
static atomic_bool is_ready;
static atomic_bool is_cancelled;
static int log_file;

// A raw system call is no cancellation point, and lets a signal in.
UNWOUND static void await_cancellation(void)
{
    is_ready = true;
    while (!is_cancelled)
        syscall(SYS_sched_yield);
    syscall(SYS_sched_yield);
}

UNWOUND static void pass(enum moment moment)
{
    if (awaited != moment)
        return;
    awaited = NEVER;
    await_cancellation();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
UNWOUND int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    real_trylock = real_trylock ? real_trylock : (mutex_function *)dlsym(RTLD_NEXT, __func__);
    int result = real_trylock(mutex);
    if (result == 0)
        pass(LOCKED);
    return result;
}

UNWOUND int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    real_unlock = real_unlock ? real_unlock : (mutex_function *)dlsym(RTLD_NEXT, __func__);
    pass(UNLOCKING);
    return real_unlock(mutex);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

UNWOUND static void expose(void)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c)
}

UNWOUND static void *compute(void *unused)
{
    expose();
    awaited = (enum moment)scenario_number();
    for (volatile bool goes_on = true; goes_on;)
        continue;
    return unused;
}

UNWOUND static void *write_log(void *unused)
{
    expose();
    awaited = (enum moment)scenario_number();
    while (pwrite(log_file, "x", 1, 0) == 1)
        continue;
    return unused;
}

UNWOUND static void mask_cancel_signal(int how)
{
    uint64_t set = 1ULL << (CANCEL_SIGNAL - 1);
    syscall(SYS_rt_sigprocmask, how, &set, NULL, sizeof set);
}

// Draws out the moment in which a blocking call has returned, and libc's signal is still on its way.
UNWOUND static void *compute_before_signal(void *unused)
{
    mask_cancel_signal(SIG_BLOCK);
    expose();
    await_cancellation();
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    for (struct timespec used = {0}; used.tv_sec < 1;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    mask_cancel_signal(SIG_UNBLOCK);
    pthread_testcancel();
    return unused;
}

static void cancel(void *(*routine)(void *))
{
    pthread_t thread;
    void *result = NULL;
    log_file = open("log", O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    pthread_create(&thread, NULL, routine, NULL);
    while (!is_ready)
        nap(1);
    pthread_cancel(thread);
    is_cancelled = true;
    pthread_join(thread, &result);
    say("%s", result == PTHREAD_CANCELED ? "cancelled" : "returned");
}

static void in_sample(void)
{
    cancel(compute);
}

static void in_write(void)
{
    cancel(write_log);
}

static void before_sample(void)
{
    cancel(compute_before_signal);
}

// Neither fork nor _exit is a cancellation point.
static void *fork_and_exit(void *unused)
{
    pthread_cancel(pthread_self());
    if (fork() == 0)
        _exit(7);
    int status = 0;
    syscall(SYS_wait4, -1, &status, 0, NULL);
    _exit(WEXITSTATUS(status) + 1);
    return unused;
}

static void pending(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, fork_and_exit, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"in_sample", in_sample},
                                                {"in_write", in_write},
                                                {"before_sample", before_sample},
                                                {"pending", pending},
                                                {NULL, NULL}};
    choose_scenario(scenarios, argc, argv)->play();
}
