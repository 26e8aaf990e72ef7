// Stands between reeftrace and the real CUPTI, and saves what passes. It is linked to CUPTI, so every
// function that it lacks is found there. tests/gpu/README.md says how to use it.
#include "recording.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static CUpti_BuffersCallbackCompleteFunc pass_buffer_on;
static CUpti_CallbackFunc pass_callback_on;
static FILE *recording;

static void save(enum entry_type type, const void *bytes, size_t size, const char *name)
{
    flockfile(recording);
    fwrite((uint16_t[]){type, (uint16_t)size}, sizeof(uint16_t), 2, recording);
    fwrite(bytes, 1, size, recording);
    fwrite(name, strlen(name) + 1, 1, recording);
    funlockfile(recording);
}

static void save_record(CUpti_Activity *record, const uint8_t *end)
{
    save(ENTRY_RECORD, record, (size_t)(end - (uint8_t *)record),
         name_field(record) ? *name_field(record) : "");
}

static void CUPTIAPI save_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    CUpti_Activity *previous = NULL;
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        if (previous)
            save_record(previous, (uint8_t *)record);
        previous = record;
    }
    if (previous)
        save_record(previous, buffer + used);
    save(ENTRY_BUFFER_END, "", 0, "");
    fflush(recording);
    pass_buffer_on(context, stream, buffer, size, used);
}

static void save_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = "";
    cuptiGetCallbackName(domain, id, &name);
    struct callback saved = {
        .time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
        .domain = (uint16_t)domain,
        .id = (uint16_t)id,
        .site = call->callbackSite,
        .thread = gettid() == getpid() ? 0 : (uint32_t)gettid(),
        .correlation = call->correlationId,
        .result = call->callbackSite == CUPTI_API_EXIT ? *(const uint32_t *)call->functionReturnValue : 0,
        .context = call->contextUid,
    };
    bool launches = strstr(name, "Launch");
    bool has_arguments = domain == CUPTI_CB_DOMAIN_DRIVER_API && !launches && call->functionParams;
    if (has_arguments)
        memcpy(saved.arguments, call->functionParams, sizeof saved.arguments);
    if (has_arguments && pointee_size(name))
        memcpy(&saved.pointee, saved.arguments[0], pointee_size(name));
    if (has_arguments && strstr(name, "AllocPitch"))
        saved.pitch = *(const size_t *)saved.arguments[1];
    if (launches && strstr(name, "Kernel") && call->callbackSite == CUPTI_API_ENTER && call->symbolName)
        save(ENTRY_SYMBOL, "", 0, call->symbolName);
    save(ENTRY_CALLBACK, &saved,
         has_arguments ? offsetof(struct callback, pointee) + pointee_size(name)
                       : offsetof(struct callback, arguments),
         name);
}

static void CUPTIAPI save_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *data)
{
    if (domain != CUPTI_CB_DOMAIN_RESOURCE)
        save_call(domain, id, data);
    pass_callback_on(user, domain, id, data);
}

CUptiResult CUPTIAPI cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                                    void *userdata)
{
    const char *path = getenv("CUPTI_RECORDING");
    recording = path ? fopen(path, "w") : NULL;
    pass_callback_on = callback;
    return recording ? REAL(cuptiSubscribe)(subscriber, save_callback, userdata) : CUPTI_ERROR_UNKNOWN;
}

CUptiResult CUPTIAPI cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                                    CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    pass_buffer_on = funcBufferCompleted;
    return REAL(cuptiActivityRegisterCallbacks)(funcBufferRequested, save_buffer);
}

CUptiResult CUPTIAPI cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                                        uint32_t *streamId)
{
    CUptiResult result = REAL(cuptiGetStreamIdEx)(context, stream, perThreadStream, streamId);
    save(ENTRY_STREAM_ID, streamId, sizeof *streamId, "");
    return result;
}

// Ticks would mean nothing on another machine.
CUptiResult CUPTIAPI cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    (void)funcTimestamp;
    return CUPTI_SUCCESS;
}
