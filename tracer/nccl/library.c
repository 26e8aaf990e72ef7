#include "tracer/nccl/library.h"

#include "tracer/core/facts.h"
#include "tracer/core/lookup.h"
#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/cpu/call_sites.h"
#include "tracer/mpi/dispatch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

REEF_THREAD_LOCAL bool reef_in_nccl;

static int missing_function(void)
{
    enum { INVALID_USAGE = 5 };
    reef_warn_once("the program called an NCCL function that its NCCL library does not have");
    return INVALID_USAGE;
}

static void *find(const char *name)
{
    static void *_Atomic library;
    void *function = dlsym(RTLD_NEXT, name);
    if (!function && !library)
        library = reef_find_private_library("ncclGetVersion");
    // Some bindings load the library only if they cannot find its functions, and have found ours.
    if (!function && !library)
        library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
    if (!function && library)
        function = dlsym(library, name);
    dlerror();
    return function;
}

void *reef_nccl_function(void *_Atomic *slot, const char *name)
{
    if (!*slot) {
        int saved_errno = errno;
        *slot = find(name);
        errno = saved_errno;
    }
    return *slot ? *slot : (void *)missing_function;
}

static void record_version(void)
{
    static void *_Atomic slot;
    int (*get_version)(int *) = reef_nccl_function(&slot, "ncclGetVersion");
    int code;
    char version[40];
    if (!slot || get_version(&code) != REEF_NCCL_SUCCESS)
        return;
    snprintf(version, sizeof version, "%d.%d.%d", code / 10000, code / 100 % 100, code % 100);
    reef_fact_record(REEF_FACT_SOFTWARE, "NCCL", version);
}

// NCCL may wait for its peers before CUDA has started, and a hang there must be in the trace too.
static bool engage(void)
{
    static atomic_bool is_engaged;
    if (!is_engaged && reef_process_engage(0)) {
        is_engaged = true;
        record_version();
    }
    return is_engaged;
}

struct reef_nccl_call reef_nccl_prepare(const char *name, OTF2_RegionRole role)
{
#define KIND(role) [OTF2_REGION_ROLE_##role] = { REEF_FILE_NCCL, OTF2_REGION_ROLE_##role, OTF2_PARADIGM_CUDA }
    static const struct reef_region_kind kinds[] = {KIND(FUNCTION), KIND(POINT2POINT), KIND(COLL_ONE2ALL),
                                                    KIND(COLL_ALL2ONE), KIND(COLL_ALL2ALL)};
#undef KIND
    struct reef_nccl_call call = {.is_outermost = !reef_in_nccl};
    reef_in_nccl = true;
    // NCCL below MPI is MPI's way of moving bytes that are counted already.
    if (!call.is_outermost || reef_in_mpi || !engage() || !(call.thread = reef_thread_recording()))
        return call;
    call.region = reef_site_by_stack(call.thread, reef_named_region(&kinds[role], NULL, name), 1, 0);
    reef_writing_begin();
    if (call.region == REEF_NONE)
        call.thread = NULL;
    else
        call.pen = reef_thread_pen(call.thread, reef_ticks());
    return call;
}

void reef_nccl_enter(struct reef_nccl_call *call)
{
    if (call->thread)
        reef_region_enter(call->thread, &call->pen, call->region);
    reef_writing_end();
}

bool reef_nccl_returned(struct reef_nccl_call *call, int result)
{
    reef_writing_begin();
    if (call->thread)
        call->pen = reef_thread_pen(call->thread, reef_ticks());
    return result == REEF_NCCL_SUCCESS || result == REEF_NCCL_IN_PROGRESS;
}

int reef_nccl_leave(struct reef_nccl_call *call, int result)
{
    if (call->thread && result != REEF_NCCL_SUCCESS && result != REEF_NCCL_IN_PROGRESS)
        reef_pen_one_attribute(&call->pen, REEF_ATTRIBUTE_RESULT, (uint32_t)result);
    if (call->thread)
        reef_region_leave(call->thread, &call->pen);
    reef_writing_end();
    reef_in_nccl = !call->is_outermost;
    return result;
}

bool reef_nccl_range_is_news(const char *name)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    if (reef_in_nccl)
        return false;
    if (fnmatch("nccl@(All*|Reduce*|Broadcast|Gather|Scatter|Send|Recv)", name, FNM_EXTMATCH) == 0 &&
        !atomic_flag_test_and_set(&noted))
        reef_note_unseen("nccl_unseen",
                         "NCCL's calls show as NVTX ranges, without their bytes: the program links NCCL "
                         "statically, or looks its functions up itself");
    return true;
}
