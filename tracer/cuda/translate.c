#include "tracer/cuda/translate.h"

#include "tracer/core/loss.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/cuda/lanes.h"
#include "tracer/cuda/names.h"

#include <stdio.h>
#include <stdlib.h>

// Far more calls than the driver lets a program queue ahead of the GPU.
enum { REMEMBERED_CALLS = 1 << 15 };

static pthread_mutex_t translating = PTHREAD_MUTEX_INITIALIZER;
static struct reef_block block;
static struct reef_compressor compressor;
static struct launch {
    uint32_t correlation;
    uint32_t thread;
    bool in_window;
} launches[REMEMBERED_CALLS];

static const struct launch *launch_of(const struct reef_operation *operation)
{
    const struct launch *launch = &launches[operation->correlation % REMEMBERED_CALLS];
    return launch->thread && launch->correlation == operation->correlation ? launch : NULL;
}

static void define_device(const CUpti_ActivityDevice4 *device)
{
    char uuid[48] = "GPU";
    for (size_t i = 0; i < sizeof device->uuid.bytes; i++)
        snprintf(uuid + strlen(uuid), 4, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                 (unsigned char)device->uuid.bytes[i]);
    reef_define(REEF_DEFINE_DEVICE, REEF_NUMBERS(device->id),
                REEF_TEXTS(device->name ? device->name : "", uuid));
}

static void define_surroundings(const CUpti_Activity *record)
{
    const CUpti_ActivityContext *context = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE)
        define_device((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT)
        reef_define(REEF_DEFINE_CONTEXT,
                    REEF_NUMBERS(context->contextId, context->deviceId, context->nullStreamId),
                    REEF_NO_TEXTS);
}

// `operations` may be NULL, to have them only counted.
static size_t read_operations(uint8_t *buffer, size_t size, struct reef_operation *operations)
{
    size_t count = 0;
    for (CUpti_Activity *record = NULL;
         reef_cupti.ActivityGetNextRecord(buffer, size, &record) == CUPTI_SUCCESS;) {
        struct reef_operation operation;
        if (!reef_operation_read(record, &operation)) {
            define_surroundings(record);
            continue;
        }
        if (operation.context == REEF_NONE)
            launches[operation.correlation % REMEMBERED_CALLS] = (struct launch){
                operation.correlation, operation.stream, reef_window_was_open(operation.start)};
        if (operations)
            operations[count] = operation;
        count++;
    }
    return count;
}

static bool is_wanted(const struct reef_operation *operation)
{
    const struct launch *launch = launch_of(operation);
    bool is_call = operation->context == REEF_NONE;
    // GPU work belongs to the window in which it was launched.
    if (!(launch ? launch->in_window : reef_window_was_open(operation->start)))
        reef_count_loss(REEF_LOSS_CALLS_PAUSED, 1);
    else if (operation->start == 0 || operation->end < operation->start)
        reef_count_loss(REEF_LOSS_GPU_UNTIMED, 1);
    else if (is_call &&
             reef_runtime_region(((const CUpti_ActivityAPI *)operation->record)->cbid) == REEF_NONE)
        reef_count_loss(REEF_LOSS_CALLS_SKIPPED, 1);
    else
        return true;
    return false;
}

static bool share_stream(const struct reef_operation *a, const struct reef_operation *b)
{
    return a->context == b->context && a->stream == b->stream;
}

static int by_stream_and_time(const void *left, const void *right)
{
    const struct reef_operation *a = left;
    const struct reef_operation *b = right;
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

static void store_frame(struct reef_lane *lane, struct reef_pen *pen)
{
    if (!pen->block)
        return;
    reef_pen_commit(pen);
    reef_store_block(&compressor, &block, NULL, NULL);
    lane->sequence++;
    pen->block = NULL;
}

static void write_operation(struct reef_lane *lane, struct reef_pen *pen, struct reef_operation operation)
{
    if (pen->block && (!reef_pen_has_room(pen, REEF_BLOCK_MARGIN) || !reef_pen_can_stamp(pen, operation.end)))
        store_frame(lane, pen);
    if (!pen->block) {
        reef_block_start(&block, lane->location, REEF_SOURCE_CUPTI, lane->sequence, operation.start, NULL, 0);
        *pen = reef_pen_open(&block);
    }
    const struct launch *launch = launch_of(&operation);
    bool is_copy = operation.record->kind == CUPTI_ACTIVITY_KIND_MEMCPY;
    reef_operation_write(&operation, lane->location,
                         launch && is_copy ? reef_location_of_thread(launch->thread) : 0, pen);
}

// Writes those that do not overlap, and returns how many are left, moved to the front. On the host, calls
// within calls are left for frames of their own, which the reader merges back in.
static size_t fill_lane(struct reef_lane *lane, struct reef_operation *operations, size_t count)
{
    bool on_host = operations[0].context == REEF_NONE;
    struct reef_pen pen = {0};
    uint64_t first = 0;
    uint64_t last = 0;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct reef_operation operation = operations[i];
        if (operation.start < last ||
            (!on_host && !reef_lane_is_free(lane, operation.start, operation.end))) {
            operations[left++] = operation;
            continue;
        }
        write_operation(lane, &pen, operation);
        first = first ? first : operation.start;
        last = operation.end;
    }
    store_frame(lane, &pen);
    if (first)
        reef_lane_occupy(lane, first, last);
    return left;
}

static void write_stream(struct reef_operation *operations, size_t count)
{
    for (uint32_t number = 0; count > 0; number++) {
        struct reef_lane *lane = reef_lane_of(operations, number);
        if (!lane)
            break;
        count = fill_lane(lane, operations, count);
    }
    reef_count_loss(REEF_LOSS_GPU_DROPPED, count);
}

static void write_operations(struct reef_operation *operations, size_t count)
{
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        if (is_wanted(&operations[i]))
            operations[wanted++] = operations[i];
    qsort(operations, wanted, sizeof *operations, by_stream_and_time);
    for (size_t first = 0, end = 0; first < wanted; first = end) {
        while (end < wanted && share_stream(&operations[first], &operations[end]))
            end++;
        write_stream(operations + first, end - first);
    }
}

void reef_translate_buffer(uint8_t *buffer, size_t size)
{
    pthread_mutex_lock(&translating);
    struct reef_operation *operations = malloc((size / sizeof(CUpti_ActivityAPI) + 1) * sizeof *operations);
    size_t count = read_operations(buffer, size, operations);
    if (operations)
        write_operations(operations, count);
    else
        reef_count_loss(REEF_LOSS_GPU_DROPPED, count);
    free(operations);
    pthread_mutex_unlock(&translating);
}
