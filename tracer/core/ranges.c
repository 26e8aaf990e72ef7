#include "tracer/core/ranges.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/window.h"
#include "tracer/mpi/dispatch.h"

#include <stdlib.h>

enum {
    MOST_LANES = 2048,
    // Calls that we wrap must find room above the deepest range.
    DEEPEST = REEF_MAX_DEPTH - 64,
};

struct range {
    const void *scope;
    int level;
    uint32_t depth; // of the thread's open regions, itself included; 0 if it is not recorded
};

static REEF_THREAD_LOCAL struct {
    struct range *ranges;
    uint32_t count;
    uint32_t capacity;
    uint32_t epoch;
    uint64_t dropped; // these lie above all the others
} stack;

static pthread_key_t stack_memory;

static struct {
    uint32_t epoch;
    uint32_t count;
    uint64_t serial;
    struct reef_thread *recorders[MOST_LANES];
    uint64_t open_ids[MOST_LANES];
} lanes;

// A library below MPI may mark its own work, in the middle of one of our records.
static uint32_t region_to_record(const struct reef_label *label)
{
    bool is_wanted = label && !reef_in_mpi && !reef_lock_is_mine() && reef_thread_recording();
    return is_wanted ? reef_named_region(label->kind, label->prefix, label->name) : REEF_NONE;
}

static void free_stack(void *ranges)
{
    free(ranges);
    stack.ranges = NULL;
    stack.count = stack.capacity = 0;
}

static void make_key(void)
{
    pthread_key_create(&stack_memory, free_stack);
}

static bool grow_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    reef_lock();
    pthread_once(&once, make_key);
    uint32_t capacity = stack.capacity ? 2 * stack.capacity : 16;
    struct range *ranges =
        capacity <= REEF_MAX_DEPTH ? realloc(stack.ranges, capacity * sizeof *ranges) : NULL;
    if (ranges) {
        stack.ranges = ranges;
        stack.capacity = capacity;
        pthread_setspecific(stack_memory, ranges);
    }
    reef_unlock();
    return ranges;
}

// In a forked child, the ranges that are open began in the parent's trace.
static void follow_fork(void)
{
    for (uint32_t i = 0; stack.epoch != reef_trace_epoch && i < stack.count; i++)
        stack.ranges[i].depth = 0;
    stack.epoch = reef_trace_epoch;
}

static struct range *innermost_of(const void *scope)
{
    for (uint32_t i = stack.count; i-- > 0;)
        if (stack.ranges[i].scope == scope)
            return &stack.ranges[i];
    return NULL;
}

int reef_range_push(const void *scope, const struct reef_label *label)
{
    uint32_t region = region_to_record(label);
    struct reef_thread *thread = reef_self;
    follow_fork();
    const struct range *outer = innermost_of(scope);
    int level = outer ? outer->level + 1 : 0;
    if (stack.dropped > 0 || (thread && thread->depth >= DEEPEST) ||
        (stack.count == stack.capacity && !grow_stack())) {
        reef_count_loss(REEF_LOSS_RANGES_DROPPED, region != REEF_NONE);
        return level + (int)stack.dropped++;
    }
    struct range *range = &stack.ranges[stack.count++];
    *range = (struct range){scope, level, 0};
    if (thread && region != REEF_NONE) {
        struct reef_pen pen = reef_thread_pen(thread, reef_ticks());
        reef_region_enter(thread, &pen, region);
        range->depth = thread->depth;
    }
    return level;
}

// Closes the region at that depth. Those within it are closed with it, and opened again.
static void close_region(struct reef_thread *thread, uint32_t depth)
{
    uint32_t inner = thread->depth - depth;
    struct reef_pen pen = reef_thread_pen(thread, reef_ticks());
    while (thread->depth > depth) {
        reef_pen_one_attribute(&pen, REEF_ATTRIBUTE_CALLS, 0);
        reef_region_leave(thread, &pen);
        reef_thread_continue(thread, &pen);
    }
    reef_region_leave(thread, &pen);
    for (uint32_t i = 0; i < inner; i++) {
        reef_thread_continue(thread, &pen);
        reef_region_enter(thread, &pen, thread->open_regions[depth + i]);
    }
}

int reef_range_pop(const void *scope)
{
    follow_fork();
    struct range *range = innermost_of(scope);
    int level = range ? range->level : -1;
    if (stack.dropped > 0)
        return level + (int)stack.dropped--;
    if (!range)
        return level;
    struct reef_thread *thread = reef_self;
    bool is_open = thread && range->depth > 0 && range->depth <= thread->depth;
    if (is_open)
        close_region(thread, range->depth);
    for (stack.count--; range < stack.ranges + stack.count; range++) {
        range[0] = range[1];
        range->depth -= is_open && range->depth > 0;
    }
    return level;
}

void reef_range_mark(const struct reef_label *label)
{
    uint32_t region = region_to_record(label);
    if (region == REEF_NONE)
        return;
    struct reef_pen pen = reef_thread_pen(reef_self, reef_ticks());
    reef_region_enter(reef_self, &pen, region);
    reef_region_leave(reef_self, &pen);
}

static uint32_t free_lane(void)
{
    if (lanes.epoch != reef_trace_epoch) {
        lanes.epoch = reef_trace_epoch;
        lanes.count = 0;
    }
    for (uint32_t i = 0; i < lanes.count; i++)
        if (!lanes.open_ids[i])
            return i;
    if (lanes.count < MOST_LANES && (lanes.recorders[lanes.count] = reef_side_lane_new(REEF_LOCATION_RANGES)))
        return lanes.count++;
    reef_count_loss(REEF_LOSS_RANGES_DROPPED, 1);
    return REEF_NONE;
}

uint64_t reef_range_start(const struct reef_label *label)
{
    uint32_t region = region_to_record(label);
    reef_lock();
    uint64_t id = ++lanes.serial * MOST_LANES;
    uint32_t lane = region == REEF_NONE ? REEF_NONE : free_lane();
    if (lane != REEF_NONE) {
        lanes.open_ids[lane] = id += lane;
        struct reef_pen pen = reef_thread_pen(lanes.recorders[lane], reef_ticks());
        reef_region_enter(lanes.recorders[lane], &pen, region);
    }
    reef_unlock();
    return id;
}

void reef_range_end(uint64_t id)
{
    uint32_t lane = id % MOST_LANES;
    reef_lock();
    if (id != 0 && lanes.open_ids[lane] == id && lanes.epoch == reef_trace_epoch &&
        reef_process_is_traced()) {
        lanes.open_ids[lane] = 0;
        struct reef_pen pen = reef_thread_pen(lanes.recorders[lane], reef_ticks());
        reef_region_leave(lanes.recorders[lane], &pen);
    }
    reef_unlock();
}
