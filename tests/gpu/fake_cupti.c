// Variables named FAKE_CUPTI_* make it misbehave as the real one can.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the signatures are CUPTI's
#include "fake_cupti.h"

#include <cupti_pcsampling.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IDS = 1024, MOST_RECORDS = 8192, MOST_BUFFERS = 64 };

static struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t used;
    size_t count;
    struct {
        size_t offset;
        CUpti_ActivityKind kind;
        uint64_t finished_ticks;
        uint64_t times[2]; // held back, as is the kind, while it is unfinished
    } records[MOST_RECORDS];
} buffers[MOST_BUFFERS];
static size_t filling;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc ticks;
static CUpti_CallbackFunc subscribed;
static bool is_enabled[CUPTI_ACTIVITY_KIND_COUNT];
static struct {
    const char *name;
    bool is_enabled;
} calls[CUPTI_CB_DOMAIN_RESOURCE + 1][MOST_IDS];
static uint32_t next_stream_id;

static long setting(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

void fake_cupti_name_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name)
{
    calls[domain][id].name = name;
}

bool fake_cupti_start(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (!initialize || initialize() != 1 || !subscribed)
        return false;
    subscribed(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &(CUpti_ResourceData){0});
    return true;
}

uint64_t fake_cupti_ticks(void)
{
    return ticks();
}

void fake_cupti_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    if (calls[domain][id].is_enabled)
        subscribed(NULL, domain, id, data);
}

void fake_cupti_answer_stream_id(uint32_t id)
{
    next_stream_id = id;
}

void fake_cupti_end_buffer(void)
{
    pthread_mutex_lock(&mutex);
    filling = (filling + 1) % MOST_BUFFERS;
    pthread_mutex_unlock(&mutex);
}

// All kinds of work but whole graphs have their times here.
static uint64_t *times_in(uint8_t *record)
{
    return (uint64_t *)(record + offsetof(CUpti_ActivityKernel9, start));
}

void fake_cupti_add_record(const void *record, size_t size, uint64_t finished_ticks)
{
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    if (!is_enabled[kind])
        return;
    pthread_mutex_lock(&mutex);
    if (buffers[filling].count == MOST_RECORDS)
        fake_cupti_end_buffer();
    struct buffer *buffer = &buffers[filling];
    if (!buffer->bytes)
        request(&buffer->bytes, &buffer->size, &(size_t){0});
    uint8_t *copy = buffer->bytes + buffer->used;
    size_t held_back = finished_ticks ? sizeof kind : 0;
    memcpy(copy + held_back, (const uint8_t *)record + held_back, size - held_back);
    buffer->records[buffer->count].offset = buffer->used;
    buffer->records[buffer->count].kind = kind;
    buffer->records[buffer->count].finished_ticks = finished_ticks;
    if (finished_ticks) {
        memcpy(buffer->records[buffer->count].times, times_in(copy), 2 * sizeof(uint64_t));
        memset(times_in(copy), 0, 2 * sizeof(uint64_t));
    }
    buffer->count++;
    buffer->used += size;
    pthread_mutex_unlock(&mutex);
}

// True if all records are finished. A plain flush stops at the first that is not, and a forced one leaves
// those without times.
static bool finish_records(struct buffer *buffer, bool is_forced)
{
    bool all = true;
    for (size_t i = 0; i < buffer->count && (all || is_forced); i++) {
        uint8_t *record = buffer->bytes + buffer->records[i].offset;
        bool is_finished = buffer->records[i].finished_ticks <= ticks();
        if (is_finished && buffer->records[i].finished_ticks)
            memcpy(times_in(record), buffer->records[i].times, 2 * sizeof(uint64_t));
        if (is_finished || is_forced)
            ((CUpti_Activity *)record)->kind = buffer->records[i].kind;
        all &= is_finished;
    }
    return all;
}

CUptiResult CUPTIAPI cuptiActivityFlushAll(uint32_t flag)
{
    bool is_forced = flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    bool goes_backwards = getenv("FAKE_CUPTI_BACKWARDS");
    pthread_mutex_lock(&mutex);
    for (size_t turn = 0; turn < MOST_BUFFERS; turn++) {
        struct buffer *buffer =
            &buffers[(filling + (goes_backwards ? MOST_BUFFERS - turn : turn + 1)) % MOST_BUFFERS];
        if (!buffer->bytes || !(finish_records(buffer, is_forced) || is_forced))
            continue;
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
        buffer->bytes = NULL;
        buffer->used = buffer->count = 0;
    }
    pthread_mutex_unlock(&mutex);
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                                CUpti_Activity **record)
{
    for (const struct buffer *lent = buffers; lent < buffers + MOST_BUFFERS; lent++) {
        for (size_t i = 0; lent->bytes == buffer && i < lent->count; i++) {
            CUpti_Activity *next = (CUpti_Activity *)(buffer + lent->records[i].offset);
            if (*record && next <= *record)
                continue;
            *record = next;
            return next->kind == CUPTI_ACTIVITY_KIND_INVALID ? CUPTI_ERROR_INVALID_KIND : CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult CUPTIAPI cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = cbid < MOST_IDS ? calls[domain][cbid].name : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult CUPTIAPI cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                         CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    calls[domain][cbid].is_enabled = enable;
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    static bool has_told;
    *dropped = has_told ? 0 : (size_t)setting("FAKE_CUPTI_DROPPED", 0);
    has_told = true;
    return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                                    void *userdata)
{
    *subscriber = NULL;
    subscribed = getenv("FAKE_CUPTI_TAKEN") ? NULL : callback;
    return subscribed ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements
#define ANSWER(name, action, result, ...)  \
    CUptiResult CUPTIAPI name(__VA_ARGS__) \
    {                                      \
        action;                            \
        return result;                     \
    }
#define ACCEPT(name, action, ...) ANSWER(name, action, CUPTI_SUCCESS, __VA_ARGS__)
#define FORBID(name, type) ANSWER(name, , CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, type *pParams)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
ACCEPT(cuptiActivityRegisterCallbacks, (request = funcBufferRequested, complete = funcBufferCompleted),
       CUpti_BuffersCallbackRequestFunc funcBufferRequested, CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
ACCEPT(cuptiActivityRegisterTimestampCallback, ticks = funcTimestamp, CUpti_TimestampCallbackFunc funcTimestamp)
ACCEPT(cuptiActivityEnable, is_enabled[kind] = true, CUpti_ActivityKind kind)
ACCEPT(cuptiActivitySetAttribute, , CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
ACCEPT(cuptiGetVersion, *version = (uint32_t)setting("FAKE_CUPTI_VERSION", CUPTI_API_VERSION), uint32_t *version)
ACCEPT(cuptiGetDeviceId, *deviceId = (uint32_t)(uintptr_t)context - 1, CUcontext context, uint32_t *deviceId)
ACCEPT(cuptiGetStreamIdEx, *streamId = next_stream_id ? next_stream_id : (uint32_t)(uintptr_t)stream,
       CUcontext context, CUstream stream, uint8_t perThreadStream, uint32_t *streamId)
ACCEPT(cuptiGetResultString, *str = "a made-up error", CUptiResult result, const char **str)
ACCEPT(cuptiUnsubscribe, , CUpti_SubscriberHandle subscriber)
ANSWER(cuptiActivityConfigureUnifiedMemoryCounter, , (CUptiResult)setting("FAKE_CUPTI_UNIFIED", CUPTI_SUCCESS),
       CUpti_ActivityUnifiedMemoryCounterConfig *config, uint32_t count)
FORBID(cuptiPCSamplingEnable, CUpti_PCSamplingEnableParams)
FORBID(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams)
FORBID(cuptiPCSamplingGetData, CUpti_PCSamplingGetDataParams)
FORBID(cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParams)
FORBID(cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParams)
FORBID(cuptiPCSamplingSetConfigurationAttribute, CUpti_PCSamplingConfigurationInfoParams)
// clang-format on
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
