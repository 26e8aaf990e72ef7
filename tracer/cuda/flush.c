#include "tracer/cuda/flush.h"

#include "tracer/core/background.h"
#include "tracer/core/cancellation.h"
#include "tracer/core/loss.h"
#include "tracer/core/status.h"
#include "tracer/core/ticks.h"
#include "tracer/cuda/loans.h"
#include "tracer/cuda/stalls.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PERIOD_NS = 100000000,
    BLOCKING_PATIENCE_NS = 1000000,
    DEATH_PATIENCE_NS = 200000000,
    // A job that hangs mostly does so in its first steps, so those get a flush each. Later there is one a
    // second.
    MOST_EXTRA_FLUSHES = 16,
    PERIODS_FOR_AN_EXTRA_FLUSH = 10,
};

static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t owner;
static atomic_bool has_ended;
static atomic_bool is_dying;
static atomic_int extra_flushes = MOST_EXTRA_FLUSHES;
static sem_t asked;
static sem_t flushed;
static sem_t flushed_for_the_last_time;

void reef_count_dropped_records(void *context, uint32_t stream)
{
    size_t dropped = 0;
    if (reef_cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
        reef_count_loss(REEF_LOSS_GPU_DROPPED, dropped);
}

// Gives up the records that are unfinished, to get at those behind them.
static bool flush_for_the_last_time(void)
{
    has_ended = true;
    reef_stalls_stop(NULL);
    bool is_done = reef_cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;
    reef_count_dropped_records(NULL, 0);
    reef_flush_losses();
    return is_done;
}

static bool wait_for(sem_t *signal, uint64_t nanoseconds)
{
    int saved_errno = errno;
    uint64_t due = reef_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
    int result;
    do
        result = sem_timedwait(signal, &until);
    while (result != 0 && errno == EINTR);
    errno = saved_errno;
    return result == 0;
}

// CUPTI's own periodic flush hands over full buffers only.
static uint64_t flush_when_due(uint64_t now_ns)
{
    static unsigned periods;
    bool is_asked = wait_for(&asked, PERIOD_NS);
    if (!is_asked && ++periods % PERIODS_FOR_AN_EXTRA_FLUSH == 0 && extra_flushes < MOST_EXTRA_FLUSHES)
        extra_flushes++;
    pthread_mutex_lock(&flushing);
    if (is_dying && !has_ended && flush_for_the_last_time()) {
        sem_post(&flushed_for_the_last_time);
    } else if (!has_ended) {
        reef_cupti.ActivityFlushAll(0);
        if (is_asked)
            sem_post(&flushed);
        reef_loans_glean();
        reef_stalls_collect();
    }
    pthread_mutex_unlock(&flushing);
    return now_ns;
}

// In a forked child, CUPTI would wait for threads that are not there.
static bool can_flush(void)
{
    return getpid() == owner && !has_ended && !reef_lock_is_mine();
}

static void flush_at_exit(void)
{
    if (!can_flush())
        return;
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    pthread_mutex_lock(&flushing);
    if (flush_for_the_last_time())
        reef_status_reach(REEF_STAGE_GPU_FLUSHED);
    pthread_mutex_unlock(&flushing);
    reef_allow_cancellation(cancellation);
}

void reef_flush_start(void)
{
    sem_init(&asked, 0, 0);
    sem_init(&flushed, 0, 0);
    sem_init(&flushed_for_the_last_time, 0, 0);
    // Registered after CUDA has started, this runs before CUDA is torn down.
    atexit(flush_at_exit);
    owner = getpid();
    reef_background_start(flush_when_due);
}

// Another thread does the work: this one must not wait for a lock that the call itself would not need.
void reef_flush_before_blocking(void)
{
    if (atomic_load_explicit(&extra_flushes, memory_order_relaxed) <= 0 || !can_flush())
        return;
    extra_flushes--;
    for (int late = 0; sem_getvalue(&flushed, &late) == 0 && late > 0;)
        sem_trywait(&flushed);
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    sem_post(&asked);
    wait_for(&flushed, BLOCKING_PATIENCE_NS);
    reef_allow_cancellation(cancellation);
}

// The caller may have interrupted CUPTI or malloc.
bool reef_flush_before_death(void)
{
    if (!can_flush())
        return false;
    is_dying = true;
    sem_post(&asked);
    return wait_for(&flushed_for_the_last_time, DEATH_PATIENCE_NS);
}
