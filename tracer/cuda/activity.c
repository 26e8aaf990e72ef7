#include "tracer/cuda/activity.h"

#include "tracer/core/background.h"
#include "tracer/core/loss.h"
#include "tracer/core/status.h"
#include "tracer/core/window.h"
#include "tracer/cuda/library.h"
#include "tracer/cuda/translate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS 500000000ULL

enum { BUFFER_SIZE = 2 << 20, MOST_SPARE_BUFFERS = 4 };

static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;
static pid_t owner;
static uint8_t *_Atomic spare_buffers[MOST_SPARE_BUFFERS];

// CUPTI takes whatever clock it is given, so its records nest exactly with our own.
static uint64_t CUPTIAPI timestamp(void)
{
    return reef_ticks();
}

// Runs on the program's thread, so buffers are zeroed when they come back instead.
static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = NULL;
    for (int i = 0; i < MOST_SPARE_BUFFERS && !*buffer; i++)
        *buffer = atomic_exchange(&spare_buffers[i], NULL);
    if (!*buffer) {
        int saved_errno = errno;
        void *fresh = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        *buffer = fresh == MAP_FAILED ? NULL : fresh;
        errno = saved_errno;
    }
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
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
    if (!buffer)
        return;
    reef_translate_buffer(buffer, used);
    memset(buffer, 0, used);
    for (int i = 0; i < MOST_SPARE_BUFFERS; i++)
        if (atomic_compare_exchange_strong(&spare_buffers[i], &(uint8_t *){NULL}, buffer))
            return;
    munmap(buffer, BUFFER_SIZE);
}

static void CUPTIAPI on_profiler_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                                      const void *data)
{
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API &&
        ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER)
        reef_window_pause(call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

// CUPTI's own periodic flush hands over full buffers only.
static uint64_t flush_finished_work(uint64_t now_ns)
{
    static bool has_waited;
    pthread_mutex_lock(&flushing);
    if (has_waited && !has_ended)
        reef_cupti.ActivityFlushAll(0);
    has_waited = true;
    pthread_mutex_unlock(&flushing);
    return now_ns + FLUSH_PERIOD_NS;
}

static void flush_everything(void)
{
    // In a forked child, CUPTI would wait for threads that are not there.
    if (getpid() != owner || reef_lock_is_mine())
        return;
    pthread_mutex_lock(&flushing);
    has_ended = true;
    if (reef_cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS)
        reef_status_reach(REEF_STAGE_GPU_FLUSHED);
    count_dropped(NULL, 0);
    pthread_mutex_unlock(&flushing);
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
        CUPTI_ACTIVITY_KIND_DEVICE,  CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY,  CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_RUNTIME,
    };
    set_switch(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1);
    // With one buffer for all threads, a stream's work arrives in order, whoever launched it.
    set_switch((CUpti_ActivityAttribute)PER_THREAD_BUFFERS, 0);
    reef_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    reef_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);

    CUptiResult result = reef_cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (result == CUPTI_SUCCESS)
        result = reef_cupti.ActivityRegisterTimestampCallback(timestamp);
    if (result == CUPTI_SUCCESS)
        result = reef_cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && result == CUPTI_SUCCESS; i++)
        result = reef_cupti.ActivityEnable(kinds[i]);
    return result;
}

static CUptiResult subscribe_and_enable(void)
{
    // Holding the one subscriber slot keeps a profiler that comes later from taking our buffers.
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = reef_cupti.Subscribe(&subscriber, on_profiler_call, NULL);
    if (result == CUPTI_SUCCESS && (result = enable(subscriber)) != CUPTI_SUCCESS)
        reef_cupti.Unsubscribe(subscriber);
    return result;
}

void reef_activity_start(void)
{
    if (!reef_cupti_load())
        return;
    reef_on_own_business = true;
    CUptiResult result = subscribe_and_enable();
    reef_on_own_business = false;
    if (result != CUPTI_SUCCESS) {
        const char *name = "an unknown error";
        reef_cupti.GetResultString(result, &name);
        if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            reef_note_unavailable("gpu_unavailable", "GPU work is not traced: another tool holds CUPTI");
        else
            reef_note_unavailable("gpu_unavailable", "GPU work is not traced: CUPTI answers %s", name);
        return;
    }
    owner = getpid();
    reef_status_reach(REEF_STAGE_GPU_STARTED);
    // Registered after CUDA has started, this runs before CUDA is torn down.
    atexit(flush_everything);
    reef_background_start(flush_finished_work);
}
