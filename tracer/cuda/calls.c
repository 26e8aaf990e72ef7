#include "tracer/cuda/calls.h"

#include "tracer/core/polls.h"
#include "tracer/core/reentry.h"
#include "tracer/core/window.h"
#include "tracer/cpu/call_sites.h"
#include "tracer/cuda/call_table.h"
#include "tracer/cuda/flush.h"
#include "tracer/cuda/memory.h"
#include "tracer/cuda/names.h"
#include "tracer/cuda/origins.h"
#include "tracer/mpi/dispatch.h"

// Only the outermost call is recorded. The driver's calls within it supply its arguments.
static REEF_THREAD_LOCAL struct {
    unsigned depth;
    bool has_launched;          // since its last call that blocks flushes
    struct reef_thread *thread; // NULL if the call is left out
    uint32_t region;
    uint64_t began_ticks;
    struct reef_call_facts facts;
} current;

static uint32_t region_of(struct reef_cuda_call *call, CUpti_CallbackDomain domain)
{
    static const struct reef_region_kind runtime = {REEF_FILE_CUDA_RUNTIME, OTF2_REGION_ROLE_WRAPPER,
                                                    OTF2_PARADIGM_CUDA};
    static const struct reef_region_kind driver = {REEF_FILE_CUDA_DRIVER, OTF2_REGION_ROLE_WRAPPER,
                                                   OTF2_PARADIGM_CUDA};
    uint32_t known = atomic_load_explicit(&call->region, memory_order_relaxed);
    if (!known)
        call->region = known =
            1 +
            reef_named_region(domain == CUPTI_CB_DOMAIN_DRIVER_API ? &driver : &runtime, NULL, call->name);
    return known - 1;
}

static void enter(const struct reef_cuda_call *call, const CUpti_CallbackData *data, uint32_t kernel)
{
    struct reef_pen pen = reef_pen_open(current.thread->buffer.block);
    reef_thread_stamp(current.thread, &pen, current.began_ticks, REEF_ROOM_FOR_A_CALL);
    if (!call->is_poll) {
        uint8_t *list = reef_pen_attributes(&pen);
        reef_pen_attribute(&pen, list, REEF_ATTRIBUTE_CORRELATION, data->correlationId);
        if (kernel != REEF_NONE)
            reef_pen_attribute(&pen, list, REEF_ATTRIBUTE_KERNEL, kernel);
        reef_pen_end(&pen, list);
    }
    reef_region_enter(current.thread, &pen, current.region);
}

static void begin(struct reef_cuda_call *call, CUpti_CallbackDomain domain, const CUpti_CallbackData *data)
{
    current.facts = (struct reef_call_facts){0};
    // In --gpu light no launch is seen, so there may have been one.
    if (call->blocks_flushes && (current.has_launched || !call->is_shown))
        reef_flush_before_blocking();
    current.has_launched =
        (call->causes_work && !call->blocks_flushes) || (current.has_launched && !call->blocks_flushes);
    // What MPI waits for is its own business, and shows as time in MPI.
    bool is_wanted = call->is_shown && (!reef_in_mpi || call->causes_work);
    current.thread = is_wanted ? reef_thread_recording() : NULL;
    if (call->causes_work)
        reef_origin_note(data->correlationId);
    if (!current.thread || (current.region = region_of(call, domain)) == REEF_NONE) {
        current.thread = NULL;
        return;
    }
    uint32_t kernel =
        call->launches_kernel && data->symbolName ? reef_kernel_region(data->symbolName) : REEF_NONE;
    if (!call->is_poll)
        current.region = reef_site_by_stack(current.thread, current.region, REEF_MOST_SITE_FRAMES, kernel);
    reef_writing_begin();
    current.began_ticks =
        call->is_poll ? reef_poll_begin(current.thread, current.thread->buffer.block) : reef_ticks();
    if (!call->is_poll)
        enter(call, data, kernel);
    reef_writing_end();
}

static void write_facts(struct reef_pen *pen, const struct reef_call_facts *facts, uint32_t result)
{
    if (!facts->bytes && !facts->stream && !facts->event && !result)
        return;
    uint8_t *list = reef_pen_attributes(pen);
    if (result)
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_RESULT, result);
    if (facts->stream)
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_STREAM, facts->stream);
    if (facts->event)
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_EVENT, facts->event);
    if (facts->bytes) {
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_BYTES, facts->bytes);
        reef_memory_describe(pen, list, facts->from, facts->to);
    }
    reef_pen_end(pen, list);
}

static void end(const struct reef_cuda_call *call, const CUpti_CallbackData *data)
{
    _Static_assert((int)CUDA_ERROR_NOT_READY == (int)cudaErrorNotReady, "the runtime and the driver agree");
    // After a fork from within the call, the recorder is the parent's.
    if (!current.thread || current.thread != reef_self)
        return;
    uint64_t ticks = reef_ticks();
    uint32_t result = data->functionReturnValue ? *(const uint32_t *)data->functionReturnValue : 0;
    if (call->is_poll && result == CUDA_ERROR_NOT_READY) {
        reef_caller = NULL;
        reef_poll_run_add(&reef_polls, current.thread, current.region, current.began_ticks, ticks);
        return;
    }
    if (call->is_poll) {
        current.region = reef_site_by_stack(current.thread, current.region, REEF_MOST_SITE_FRAMES, 0);
        enter(call, data, REEF_NONE);
    }
    struct reef_pen pen = reef_thread_pen(current.thread, ticks);
    write_facts(&pen, &current.facts, result);
    reef_region_leave(current.thread, &pen);
}

void reef_cuda_call_seen(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    struct reef_cuda_call *call = reef_cuda_call_of(domain, id);
    bool enters = data->callbackSite == CUPTI_API_ENTER;
    // The call that started CUDA began before we could see it.
    if (!call || reef_on_own_business || (!enters && current.depth == 0))
        return;
    if (enters && current.depth++ == 0)
        begin(call, domain, data);
    if (enters && call->switches_window)
        reef_window_pause(id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
    // A forked child has no recorder, and its locks may be held by threads that are gone.
    if (call->signature && (reef_self || reef_thread_attach()))
        reef_arguments_read(call->signature, data, call->has_own_stream, &current.facts);
    if (!enters && --current.depth == 0) {
        reef_writing_begin();
        end(call, data);
        reef_writing_end();
    }
}
