#include "tracer/cuda/call_table.h"

#include "tracer/core/process.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_IDS = 2048, RUNTIME = 0, DRIVER = 1 };

// Libraries make these by the million, and they neither wait nor move anything.
static const char *const trivial_runtime_calls[] = {"cuda*Get*",
                                                    "cuda*Is*",
                                                    "cuda*Attribute*",
                                                    "cuda*CallConfiguration",
                                                    "cudaRegister*",
                                                    "cudaUnregisterFatBinary",
                                                    "cudaInitModule",
                                                    "cudaOccupancy*",
                                                    "cudaPeekAtLastError",
                                                    "cudaSetDevice",
                                                    "cudaCreateChannelDesc",
                                                    "cudaThreadExchangeStreamCaptureMode",
                                                    NULL};

static const char *const telling_driver_calls[] = {
    "cuLaunch*",     "cuGraphLaunch",    "cuGraphInstantiate*",
    "cuGraphUpload", "cuStream*Capture", "cuMemcpy*",
    "cuMemset*",     "cuMemPrefetch*",   "cuMemAlloc*",
    "cuMemFree*",    "cuMemHostAlloc",   "cuMemHost*egister",
    "cuMemCreate",   "cuMemRelease",     "cuMemMap",
    "cuMemUnmap",    "cu*Synchronize",   "cuEventQuery",
    "cuStreamQuery", "cuEventRecord*",   "cuStreamWait*",
    "cuCtxCreate",   "cuCtxDestroy",     "cuDevicePrimaryCtxRetain",
    "cuModuleLoad*", "cuProfilerSt*",    NULL};

static const char *const work_calls[] = {"cu*Launch*", "cu*Memcpy*", "cu*Memset*", NULL};

static struct reef_cuda_call *calls[2][MOST_IDS];

static bool matches(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

// CUPTI's names are like __cudaLaunchKernel_ptsz_v13000 and cuMemcpyHtoD_v2_ptds.
static struct reef_cuda_call describe(const char *full_name, int api)
{
    struct reef_cuda_call call = {0};
    const char *name = full_name + strspn(full_name, "_");
    const char *per_thread = strstr(name, "_pt");
    char versioned[sizeof call.name];
    snprintf(versioned, sizeof versioned, "%.*s",
             (int)(per_thread ? (size_t)(per_thread - name) : strlen(name)), name);
    snprintf(call.name, sizeof call.name, "%.*s", (int)strcspn(name, "_"), name);
    call.signature = api == DRIVER ? reef_signature_of(versioned) : NULL;
    call.is_shown =
        reef_settings.gpu == REEF_GPU_FULL && (api == DRIVER ? matches(call.name, telling_driver_calls)
                                                             : !matches(call.name, trivial_runtime_calls));
    call.causes_work =
        matches(call.name, work_calls) && !strstr(call.name, "Node") && !strstr(call.name, "HostFunc");
    call.launches_kernel =
        call.causes_work && strstr(call.name, "Kernel") && !strstr(call.name, "MultiDevice");
    call.blocks_flushes = (strstr(call.name, "Memcpy") || strstr(call.name, "Free")) &&
                          !strstr(call.name, "Async") && !strstr(call.name, "Node");
    call.is_poll = strstr(call.name, "Query");
    call.has_own_stream = per_thread;
    call.switches_window = api == DRIVER && fnmatch("cuProfilerSt*", call.name, 0) == 0;
    return call;
}

static bool is_needed(const struct reef_cuda_call *call, int api)
{
    bool copies = api == DRIVER && fnmatch("cuMemcpy*", call->name, 0) == 0;
    return call->is_shown || call->switches_window || copies ||
           (call->signature && reef_signature_is_vital(call->signature));
}

void reef_cuda_calls_enable(CUpti_SubscriberHandle subscriber)
{
    for (int api = RUNTIME; api <= DRIVER; api++) {
        CUpti_CallbackDomain domain =
            api == DRIVER ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        for (CUpti_CallbackId id = 1; id < MOST_IDS; id++) {
            const char *name = NULL;
            if (reef_cupti.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name ||
                !strstr(name, "cu"))
                continue;
            struct reef_cuda_call call = describe(name, api);
            if (is_needed(&call, api) && (calls[api][id] = malloc(sizeof call))) {
                memcpy(calls[api][id], &call, sizeof call);
                reef_cupti.EnableCallback(1, subscriber, domain, id);
            }
        }
    }
}

struct reef_cuda_call *reef_cuda_call_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return id < MOST_IDS ? calls[domain == CUPTI_CB_DOMAIN_DRIVER_API ? DRIVER : RUNTIME][id] : NULL;
}
