#include "tracer/cuda/activity.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/status.h"
#include "tracer/cuda/call_table.h"
#include "tracer/cuda/calls.h"
#include "tracer/cuda/flush.h"
#include "tracer/cuda/loans.h"
#include "tracer/cuda/memory.h"
#include "tracer/cuda/stalls.h"
#include "tracer/cuda/unified.h"

#include <unistd.h>

static pid_t owner;

// CUPTI takes whatever clock it is given, so its records line up with our own.
static uint64_t CUPTIAPI timestamp(void)
{
    return reef_ticks();
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    reef_count_dropped_records(context, stream);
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
    reef_memory_is_followed = true;
    reef_status_reach(REEF_STAGE_GPU_STARTED);
    reef_flush_start();
}
