// Stands in for CUPTI where there is no GPU: at the final flush it hands over recorded buffers, moved onto
// the tracer's clock. Variables named REPLAY_* make it misbehave as the real one can.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the signatures are CUPTI's
#include "recording.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RECORDS = 4096, MOST_BUFFERS = 64 };

static struct entry {
    _Alignas(8) uint8_t bytes[512];
    char name[512];
    uint32_t size;
} entries[MOST_RECORDS];
static size_t buffer_starts[MOST_BUFFERS + 1];
static size_t buffer_count;
static size_t delivering;

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc ticks;
static bool is_enabled[CUPTI_ACTIVITY_KIND_COUNT];

static long setting(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static bool load(void)
{
    const char *path = getenv(RECORDING_VARIABLE);
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    size_t count = 0;
    for (uint32_t size;
         count < MOST_RECORDS && buffer_count < MOST_BUFFERS && fread(&size, sizeof size, 1, file);) {
        struct entry *entry = &entries[count];
        if (size == 0) {
            buffer_starts[++buffer_count] = count;
        } else if (size <= sizeof entry->bytes && fread(entry->bytes, size, 1, file)) {
            entry->size = size;
            for (size_t i = 0; i + 1 < sizeof entry->name && (entry->name[i] = (char)fgetc(file));)
                i++;
            count++;
        }
    }
    fclose(file);
    return buffer_count > 0;
}

// The start, followed by the end.
static uint64_t *times_of(struct entry *entry)
{
    switch (((CUpti_Activity *)entry->bytes)->kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
        return (uint64_t *)(entry->bytes + offsetof(CUpti_ActivityAPI, start));
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return (uint64_t *)(entry->bytes + offsetof(CUpti_ActivityKernel9, start));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return (uint64_t *)(entry->bytes + offsetof(CUpti_ActivityMemcpy5, start));
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return (uint64_t *)(entry->bytes + offsetof(CUpti_ActivityMemset4, start));
    default:
        return NULL;
    }
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// Lets as much time pass as the recording spans, and moves the recording into that time.
static void move_onto_clock(void)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (size_t i = 0; i < buffer_starts[buffer_count]; i++) {
        const uint64_t *times = times_of(&entries[i]);
        first = times && times[0] < first ? times[0] : first;
        last = times && times[1] > last ? times[1] : last;
    }
    double began = nanoseconds();
    uint64_t base = ticks();
    while (nanoseconds() < began + (double)(last - first))
        usleep(10000);
    double ticks_per_ns = (double)(ticks() - base) / (nanoseconds() - began);
    for (size_t i = 0; i < buffer_starts[buffer_count]; i++)
        for (uint64_t *times = times_of(&entries[i]), end = 0; times && end < 2; end++)
            times[end] = base + (uint64_t)((double)(times[end] - first) * ticks_per_ns);
}

static void adapt(struct entry *entry, long *untimed)
{
    CUpti_Activity *record = (CUpti_Activity *)entry->bytes;
    CUpti_ActivityAPI *call = (CUpti_ActivityAPI *)record;
    CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)record;
    if (name_field(record))
        *name_field(record) = entry->name;
    if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME && call->threadId == call->processId)
        call->threadId = (uint32_t)getpid();
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return;
    if (getenv("REPLAY_ONE_STREAM"))
        kernel->streamId = 99;
    if (strcmp(entry->name, "tick") == 0 && getenv("REPLAY_TICK_NAME"))
        kernel->name = getenv("REPLAY_TICK_NAME");
    if (strcmp(entry->name, "tick") == 0 && (*untimed)-- > 0)
        kernel->start = kernel->end = 0;
}

CUptiResult CUPTIAPI cuptiActivityFlushAll(uint32_t flag)
{
    if (!(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        return CUPTI_SUCCESS;
    move_onto_clock();
    long untimed = setting("REPLAY_UNTIMED", 0);
    for (size_t turn = 0; turn < buffer_count; turn++) {
        delivering = getenv("REPLAY_BACKWARDS") ? buffer_count - 1 - turn : turn;
        uint8_t *buffer;
        size_t size;
        size_t most_records;
        size_t used = 0;
        request(&buffer, &size, &most_records);
        for (struct entry *entry = &entries[buffer_starts[delivering]];
             entry < &entries[buffer_starts[delivering + 1]]; used += entry++->size) {
            adapt(entry, &untimed);
            memcpy(buffer + used, entry->bytes, entry->size);
        }
        complete(NULL, 0, buffer, size, used);
    }
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                                CUpti_Activity **record)
{
    for (size_t i = buffer_starts[delivering]; i < buffer_starts[delivering + 1];
         buffer += entries[i++].size) {
        if ((!*record || buffer > (uint8_t *)*record) && is_enabled[((CUpti_Activity *)buffer)->kind]) {
            *record = (CUpti_Activity *)buffer;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult CUPTIAPI cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    for (size_t i = 0; i < buffer_starts[buffer_count]; i++) {
        const CUpti_ActivityAPI *call = (const CUpti_ActivityAPI *)entries[i].bytes;
        if (call->kind == CUPTI_ACTIVITY_KIND_RUNTIME && call->cbid == cbid) {
            *name = entries[i].name;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult CUPTIAPI cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    static bool has_told;
    *dropped = has_told ? 0 : (size_t)setting("REPLAY_DROPPED", 0);
    has_told = true;
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                                    CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return load() ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult CUPTIAPI cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    ticks = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiActivityEnable(CUpti_ActivityKind kind)
{
    is_enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiGetVersion(uint32_t *version)
{
    *version = (uint32_t)setting("REPLAY_VERSION", CUPTI_API_VERSION);
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                                    void *userdata)
{
    *subscriber = NULL;
    return getenv("REPLAY_TAKEN") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiGetResultString(CUptiResult result, const char **str)
{
    return CUPTI_ERROR_INVALID_PARAMETER;
}

#define ACCEPT(name, ...)                  \
    CUptiResult CUPTIAPI name(__VA_ARGS__) \
    {                                      \
        return CUPTI_SUCCESS;              \
    }
ACCEPT(cuptiActivitySetAttribute, CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
ACCEPT(cuptiEnableCallback, uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
       CUpti_CallbackId cbid)
ACCEPT(cuptiSetThreadIdType, CUpti_ActivityThreadIdType type)
ACCEPT(cuptiUnsubscribe, CUpti_SubscriberHandle subscriber)
// NOLINTEND(misc-unused-parameters)
