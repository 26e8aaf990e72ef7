// Waiting for a thread is a region, which is in the trace before the wait begins.
#include "tracer/core/ranges.h"
#include "tracer/core/reentry.h"
#include "tracer/cpu/threads.h"

#include <threads.h>

struct join {
    pthread_t handle;
    uint32_t location;
    bool has_region;
};

static const struct reef_region_kind kind = {"PTHREAD", OTF2_REGION_ROLE_THREAD_WAIT, OTF2_PARADIGM_PTHREAD};

// A NULL name stands for a call that does not wait.
static struct join begin_join(const char *name, pthread_t handle)
{
    struct join join = {handle, REEF_NONE, false};
    if (!reef_self || reef_lock_is_mine())
        return join;
    join.location = reef_location_of_handle(handle);
    join.has_region = name != NULL;
    if (name)
        reef_range_push(&kind, &(struct reef_label){&kind, NULL, name});
    return join;
}

static int end_join(const struct join *join, int result)
{
    _Static_assert(thrd_success == 0, "one test serves both kinds of thread");
    if (result == 0 && join->location != REEF_NONE && reef_self)
        reef_thread_joined(join->handle, join->location);
    if (join->has_region)
        reef_range_pop(&kind);
    return result;
}

#define NEXT(function) ((__typeof__(&(function)))reef_next_symbol(&next, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT REEF_CANCELLABLE int pthread_join(pthread_t handle, void **result)
{
    static void *_Atomic next;
    struct join join = begin_join("pthread_join", handle);
    return end_join(&join, NEXT(pthread_join)(handle, result));
}

REEF_EXPORT REEF_CANCELLABLE int pthread_timedjoin_np(pthread_t handle, void **result,
                                                      const struct timespec *until)
{
    static void *_Atomic next;
    struct join join = begin_join("pthread_timedjoin_np", handle);
    return end_join(&join, NEXT(pthread_timedjoin_np)(handle, result, until));
}

#if __GLIBC_PREREQ(2, 31)
REEF_EXPORT REEF_CANCELLABLE int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                                      const struct timespec *until)
{
    static void *_Atomic next;
    struct join join = begin_join("pthread_clockjoin_np", handle);
    return end_join(&join, NEXT(pthread_clockjoin_np)(handle, result, clock, until));
}
#endif

REEF_EXPORT int pthread_tryjoin_np(pthread_t handle, void **result)
{
    static void *_Atomic next;
    struct join join = begin_join(NULL, handle);
    return end_join(&join, NEXT(pthread_tryjoin_np)(handle, result));
}

REEF_EXPORT REEF_CANCELLABLE int thrd_join(thrd_t handle, int *result)
{
    static void *_Atomic next;
    struct join join = begin_join("thrd_join", handle);
    return end_join(&join, NEXT(thrd_join)(handle, result));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
