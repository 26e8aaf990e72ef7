#include "tracer/cuda/translate.h"

#include "tracer/core/loss.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/cuda/lanes.h"
#include "tracer/cuda/origins.h"

#include <stdlib.h>

static struct reef_block block;
static struct reef_compressor compressor;

static bool is_wanted(const struct reef_operation *operation)
{
    // GPU work belongs to the window in which it was launched.
    struct reef_origin origin;
    if (!(reef_origin_find(operation->correlation, &origin) ? origin.in_window
                                                            : reef_window_was_open(operation->start)))
        reef_count_loss(REEF_LOSS_CALLS_PAUSED, 1);
    else if (operation->start == 0 || operation->end < operation->start)
        reef_count_loss(REEF_LOSS_GPU_UNTIMED, 1);
    else
        return true;
    return false;
}

static int by_stream_and_time(const void *left, const void *right)
{
    const struct reef_operation *a = left;
    const struct reef_operation *b = right;
    if (reef_lane_key(a) != reef_lane_key(b))
        return reef_lane_key(a) < reef_lane_key(b) ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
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
    reef_operation_write(&operation, lane->location, pen);
}

// Writes those that do not overlap, and returns how many are left, moved to the front.
static size_t fill_lane(struct reef_lane *lane, struct reef_operation *operations, size_t count)
{
    struct reef_pen pen = {0};
    uint64_t first = 0;
    uint64_t last = 0;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct reef_operation operation = operations[i];
        if (operation.start < last || !reef_lane_is_free(lane, operation.start, operation.end)) {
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

// For the operations that have none.
static void lend_devices(struct reef_operation *operations, size_t count)
{
    static uint32_t device;
    for (size_t i = 0; i < count; i++)
        if (operations[i].device != REEF_NONE)
            device = operations[i].device;
    for (size_t i = 0; i < count; i++)
        if (operations[i].device == REEF_NONE)
            operations[i].device = device;
}

void reef_translate(struct reef_operation *operations, size_t count)
{
    lend_devices(operations, count);
    size_t wanted = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(&operations[i]))
            continue;
        is_sorted &= wanted == 0 || by_stream_and_time(&operations[wanted - 1], &operations[i]) <= 0;
        operations[wanted++] = operations[i];
    }
    if (!is_sorted)
        qsort(operations, wanted, sizeof *operations, by_stream_and_time);
    for (size_t first = 0, end = 0; first < wanted; first = end) {
        while (end < wanted && reef_lane_key(&operations[first]) == reef_lane_key(&operations[end]))
            end++;
        write_stream(operations + first, end - first);
    }
}
