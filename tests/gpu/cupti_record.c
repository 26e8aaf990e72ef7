// Stands between reeftrace and the real CUPTI, and saves the buffers. It is linked to CUPTI, so every
// function that it lacks is found there. tests/gpu/README.md says how to use it.
#include "recording.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CUpti_BuffersCallbackCompleteFunc pass_on;
static FILE *recording;

static void save_record(CUpti_Activity *record, const uint8_t *end)
{
    const char *name = name_field(record) ? *name_field(record) : "";
    if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME)
        cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, ((CUpti_ActivityAPI *)record)->cbid, &name);
    uint32_t size = (uint32_t)(end - (uint8_t *)record);
    fwrite(&size, sizeof size, 1, recording);
    fwrite(record, size, 1, recording);
    fwrite(name, strlen(name) + 1, 1, recording);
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
    fwrite(&(uint32_t){0}, sizeof(uint32_t), 1, recording);
    fflush(recording);
    pass_on(context, stream, buffer, size, used);
}

CUptiResult CUPTIAPI cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                                    CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    const char *path = getenv(RECORDING_VARIABLE);
    __typeof__(&cuptiActivityRegisterCallbacks) real = dlsym(RTLD_NEXT, __func__);
    recording = path ? fopen(path, "w") : NULL;
    pass_on = funcBufferCompleted;
    return recording && real ? real(funcBufferRequested, save_buffer) : CUPTI_ERROR_UNKNOWN;
}

// Ticks would mean nothing on another machine.
CUptiResult CUPTIAPI cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    (void)funcTimestamp;
    return CUPTI_SUCCESS;
}
