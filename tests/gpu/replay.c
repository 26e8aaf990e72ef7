// Plays a recording of the real CUPTI through the fake one: the calls at their own pace, and then the
// buffers, moved onto the tracer's clock. Variables named REPLAY_* alter the records.
#include "fake_cupti.h"
#include "recording.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ENTRIES = 1 << 14 };

static struct entry {
    union {
        _Alignas(8) uint8_t bytes[512];
        CUpti_Activity record;
        struct callback call;
        uint32_t stream_id;
    };
    uint16_t type;
    uint16_t size;
    char *name;
} entries[MOST_ENTRIES];
static size_t count;
static size_t next;

static uint64_t first_ns = UINT64_MAX; // of the recording
static double began_ns;
static double lag_ns; // by which the calls have fallen behind

static bool load(const char *path)
{
    FILE *file = fopen(path, "r");
    uint16_t head[2];
    for (; file && count < MOST_ENTRIES && fread(head, sizeof head, 1, file) &&
           head[1] <= sizeof entries->bytes;
         count++) {
        struct entry *entry = &entries[count];
        entry->type = head[0];
        entry->size = head[1];
        if (fread(entry->bytes, 1, entry->size, file) != entry->size ||
            getdelim(&entry->name, &(size_t){0}, 0, file) < 0)
            break;
        if (entry->type == ENTRY_CALLBACK) {
            fake_cupti_name_call(entry->call.domain, entry->call.id, entry->name);
            first_ns = entry->call.time < first_ns ? entry->call.time : first_ns;
        }
    }
    return file && fclose(file) == 0 && count > 0;
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void wait_for(uint64_t recorded_ns)
{
    double due_ns = began_ns + (double)(int64_t)(recorded_ns - first_ns);
    while (nanoseconds() < due_ns + lag_ns)
        if (nanoseconds() + 2e6 < due_ns + lag_ns)
            usleep(1000);
}

static void play_call(struct entry *entry, const char *symbol)
{
    struct callback *call = &entry->call;
    if (pointee_size(entry->name))
        call->arguments[0] = &call->pointee;
    if (strstr(entry->name, "AllocPitch"))
        call->arguments[1] = &call->pitch;
    if (entry[1].type == ENTRY_STREAM_ID)
        fake_cupti_answer_stream_id(entry[1].stream_id);
    wait_for(call->time);
    fake_cupti_call(call->domain, call->id,
                    &(CUpti_CallbackData){.callbackSite = call->site,
                                          .functionParams = call->arguments,
                                          .functionReturnValue = &call->result,
                                          .symbolName = symbol,
                                          .context = (CUcontext)1,
                                          .correlationId = call->correlation});
    double behind_ns = nanoseconds() - began_ns - (double)(call->time - first_ns);
    lag_ns = behind_ns > lag_ns ? behind_ns : lag_ns;
}

// Plays on for as long as the calls are those of one thread. The recorded threads never ran side by side.
static void *play_thread(void *id)
{
    for (; next < count; next++) {
        struct entry *entry = &entries[next];
        if (entry->type == ENTRY_CALLBACK && entry->call.thread != *(const uint32_t *)id)
            break;
        if (entry->type == ENTRY_CALLBACK)
            play_call(entry, next > 0 && entry[-1].type == ENTRY_SYMBOL ? entry[-1].name : NULL);
    }
    return NULL;
}

static size_t times_of(struct entry *entry, uint64_t **times)
{
    static const struct {
        CUpti_ActivityKind kind;
        size_t offset;
        size_t count;
    } places[] = {
        {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, offsetof(CUpti_ActivityKernel9, start), 3},
        {CUPTI_ACTIVITY_KIND_MEMCPY, offsetof(CUpti_ActivityMemcpy5, start), 2},
        {CUPTI_ACTIVITY_KIND_MEMSET, offsetof(CUpti_ActivityMemset4, start), 2},
        {CUPTI_ACTIVITY_KIND_GRAPH_TRACE, offsetof(CUpti_ActivityGraphTrace, start), 2},
        {CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, offsetof(CUpti_ActivityUnifiedMemoryCounter2, start), 2},
        {CUPTI_ACTIVITY_KIND_MEMORY2, offsetof(CUpti_ActivityMemory3, timestamp), 1},
        {CUPTI_ACTIVITY_KIND_MEMORY_POOL, offsetof(CUpti_ActivityMemoryPool2, timestamp), 1},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        *times = (uint64_t *)(entry->bytes + places[i].offset);
        if (entry->type == ENTRY_RECORD && entry->record.kind == places[i].kind)
            return places[i].count;
    }
    return 0;
}

// All work moves by the calls' final lag, so none comes before its launch.
static void move_onto_clock(uint64_t began_ticks)
{
    uint64_t *times;
    for (size_t i = 0; i < count; i++)
        for (size_t left = times_of(&entries[i], &times); left-- > 0;)
            wait_for(times[left] ? times[left] : first_ns);
    double ticks_per_ns = (double)(fake_cupti_ticks() - began_ticks) / (nanoseconds() - began_ns);
    for (size_t i = 0; i < count; i++)
        for (size_t left = times_of(&entries[i], &times); left-- > 0;)
            if (times[left])
                times[left] =
                    began_ticks + (uint64_t)(((double)(times[left] - first_ns) + lag_ns) * ticks_per_ns);
}

static void alter(struct entry *entry, long *untimed)
{
    CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)entry->bytes;
    if (name_field(&entry->record))
        *name_field(&entry->record) = entry->name;
    if (kernel->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return;
    if (getenv("REPLAY_ONE_STREAM"))
        kernel->streamId = 99;
    if (strcmp(entry->name, "tick") == 0 && getenv("REPLAY_TICK_NAME"))
        kernel->name = getenv("REPLAY_TICK_NAME");
    if (strcmp(entry->name, "tick") == 0 && (*untimed)-- > 0)
        kernel->start = kernel->end = 0;
}

static void play(void)
{
    began_ns = nanoseconds();
    uint64_t began_ticks = fake_cupti_ticks();
    for (play_thread(&(uint32_t){0}); next < count; play_thread(&(uint32_t){0})) {
        pthread_t thread;
        pthread_create(&thread, NULL, play_thread, &entries[next].call.thread);
        pthread_join(thread, NULL);
    }
    move_onto_clock(began_ticks);
    const char *untimed_text = getenv("REPLAY_UNTIMED");
    long untimed = untimed_text ? strtol(untimed_text, NULL, 10) : 0;
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        if (entry->type == ENTRY_BUFFER_END) {
            fake_cupti_end_buffer();
        } else if (entry->type == ENTRY_RECORD) {
            alter(entry, &untimed);
            fake_cupti_add_record(entry->bytes, entry->size, 0);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || !load(argv[1]))
        return 2;
    if (fake_cupti_start())
        play();
    puts("played");
    return 0;
}
