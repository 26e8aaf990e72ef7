#include "tracer/cuda/activity.h"

#include "tracer/core/background.h"
#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/status.h"
#include "tracer/cuda/call_table.h"
#include "tracer/cuda/calls.h"
#include "tracer/cuda/loans.h"
#include "tracer/cuda/memory.h"
#include "tracer/cuda/stalls.h"
#include "tracer/cuda/unified.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS 500000000ULL
#define LAST_FLUSH_PATIENCE_NS 200000000ULL

static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static sem_t dying;
static sem_t flushed;
static atomic_bool has_ended;
static pid_t owner;

// CUPTI takes whatever clock it is given, so its records line up with our own.
static uint64_t CUPTIAPI timestamp(void)
{
    return reef_ticks();
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    if (reef_cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
        reef_count_loss(REEF_LOSS_GPU_DROPPED, dropped);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    count_dropped(context, stream);
    if (buffer)
        reef_loan_take_back(buffer, used);
}

static void follow_context(CUpti_CallbackId id, CUcontext context)
{
    bool was_own_business = reef_on_own_business;
    reef_on_own_business = true;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        reef_unified_memory_start();
        if (reef_settings.gpu_stalls)
            reef_stalls_start(context);
    } else {
        reef_stalls_stop(context);
        reef_memory_context_ends(context);
    }
    reef_on_own_business = was_own_business;
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        reef_cuda_call_seen(domain, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && getpid() == owner)
        follow_context(id, ((const CUpti_ResourceData *)data)->context);
}

// Gives up the records that are unfinished, to get at those behind them.
static bool flush_for_the_last_time(void)
{
    has_ended = true;
    reef_stalls_stop(NULL);
    bool is_done = reef_cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;
    count_dropped(NULL, 0);
    reef_flush_losses();
    return is_done;
}

static bool wait_for(sem_t *signal, uint64_t nanoseconds)
{
    uint64_t due = reef_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
    int result;
    do
        result = sem_timedwait(signal, &until);
    while (result != 0 && errno == EINTR);
    return result == 0;
}

// CUPTI's own periodic flush hands over full buffers only.
static uint64_t flush_finished_work(uint64_t now_ns)
{
    bool is_dying = wait_for(&dying, FLUSH_PERIOD_NS);
    pthread_mutex_lock(&flushing);
    if (is_dying && !has_ended && flush_for_the_last_time()) {
        sem_post(&flushed);
    } else if (!has_ended) {
        reef_cupti.ActivityFlushAll(0);
        reef_loans_glean();
        reef_stalls_collect();
    }
    pthread_mutex_unlock(&flushing);
    return now_ns;
}

// In a forked child, CUPTI would wait for threads that are not there.
static bool can_flush(void)
{
    return reef_memory_is_followed && getpid() == owner && !has_ended && !reef_lock_is_mine();
}

static void flush_at_exit(void)
{
    if (!can_flush())
        return;
    pthread_mutex_lock(&flushing);
    if (flush_for_the_last_time())
        reef_status_reach(REEF_STAGE_GPU_FLUSHED);
    pthread_mutex_unlock(&flushing);
}

// The caller may have interrupted CUPTI or malloc, so another thread does the work, and the wait has an end.
bool reef_activity_flush_before_death(void)
{
    return can_flush() && sem_post(&dying) == 0 && wait_for(&flushed, LAST_FLUSH_PATIENCE_NS);
}

static void set_switch(CUpti_ActivityAttribute attribute, uint8_t value)
{
    reef_cupti.ActivitySetAttribute(attribute, &(size_t){sizeof value}, &value);
}

static CUptiResult enable(CUpti_SubscriberHandle subscriber)
{
    // Unnamed in the headers before CUDA 12.3.
    enum { PER_THREAD_BUFFERS = 9 };
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE,  CUPTI_ACTIVITY_KIND_CONTEXT,     CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY,  CUPTI_ACTIVITY_KIND_MEMCPY2,     CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_MEMORY_POOL,
    };
    set_switch(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1);
    // With one buffer for all threads, a stream's work arrives in order, whoever launched it.
    set_switch((CUpti_ActivityAttribute)PER_THREAD_BUFFERS, 0);

    CUptiResult result = reef_cupti.ActivityRegisterTimestampCallback(timestamp);
    if (result == CUPTI_SUCCESS)
        result = reef_cupti.ActivityRegisterCallbacks(reef_loan_give, take_buffer);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && result == CUPTI_SUCCESS; i++)
        result = reef_cupti.ActivityEnable(kinds[i]);
    if (result == CUPTI_SUCCESS && reef_settings.whole_graphs)
        result = reef_cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    if (result != CUPTI_SUCCESS)
        return result;
    reef_cuda_calls_enable(subscriber);
    reef_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    return reef_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                     CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

static CUptiResult subscribe_and_enable(void)
{
    // Holding the one subscriber slot keeps a profiler that comes later from taking our buffers.
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = reef_cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_SUCCESS && (result = enable(subscriber)) != CUPTI_SUCCESS)
        reef_cupti.Unsubscribe(subscriber);
    return result;
}

void reef_activity_start(void)
{
    if (!reef_cupti_load())
        return;
    owner = getpid();
    reef_on_own_business = true;
    CUptiResult result = subscribe_and_enable();
    reef_on_own_business = false;
    if (result != CUPTI_SUCCESS) {
        if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            reef_note_unavailable("gpu_unavailable", "GPU work is not traced: another tool holds CUPTI");
        else
            reef_note_unavailable("gpu_unavailable", "GPU work is not traced: CUPTI answers %s",
                                  reef_cupti_error(result));
        return;
    }
    sem_init(&dying, 0, 0);
    sem_init(&flushed, 0, 0);
    reef_memory_is_followed = true;
    reef_status_reach(REEF_STAGE_GPU_STARTED);
    // Registered after CUDA has started, this runs before CUDA is torn down.
    atexit(flush_at_exit);
    reef_background_start(flush_finished_work);
}
