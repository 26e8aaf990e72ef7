#include "tracer/core/ranges.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/window.h"
#include "tracer/mpi/dispatch.h"

#include <sys/mman.h>

enum {
    MOST_LANES = 2048,
    // Calls that we wrap must find room above the deepest range.
    DEEPEST = REEF_MAX_DEPTH - 64,
};

struct range {
    const void *scope;
    const void *tag;
    int level;
    uint32_t depth; // of the thread's open regions, itself included; 0 if it is not recorded
};

static REEF_THREAD_LOCAL struct {
    struct range *ranges;
    uint32_t count;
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
static bool may_record(void)
{
    return !reef_in_mpi && !reef_lock_is_mine() && reef_thread_recording();
}

static uint32_t region_to_record(const struct reef_label *label)
{
    return label && may_record() ? reef_named_region(label->kind, label->prefix, label->name) : REEF_NONE;
}

// NCCL also marks the calls that we make ourselves while we write, and those ranges are not wanted.
static bool begin_opening(bool is_wanted)
{
    if (reef_writing_begin())
        return true;
    if (is_wanted)
        reef_count_loss_later(REEF_LOSS_REGIONS_INTERRUPTED, 1);
    return false;
}

static void free_stack(void *ranges)
{
    stack.ranges = NULL;
    stack.count = 0;
    munmap(ranges, REEF_MAX_DEPTH * sizeof *stack.ranges);
}

static void make_key(void)
{
    pthread_key_create(&stack_memory, free_stack);
}

// Not from malloc, since a signal handler's functions may be instrumented. Untouched pages cost no memory.
static bool make_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    reef_lock();
    pthread_once(&once, make_key);
    void *ranges = mmap(NULL, REEF_MAX_DEPTH * sizeof *stack.ranges, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ranges != MAP_FAILED)
        pthread_setspecific(stack_memory, stack.ranges = ranges);
    reef_unlock();
    return stack.ranges;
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

static int push(const void *scope, const void *tag, uint32_t region, uint32_t team)
{
    struct reef_thread *thread = reef_self;
    follow_fork();
    const struct range *outer = innermost_of(scope);
    int level = outer ? outer->level + 1 : 0;
    if (stack.dropped > 0 || (thread && thread->depth >= DEEPEST) || stack.count == REEF_MAX_DEPTH ||
        (!stack.ranges && !make_stack())) {
        reef_count_loss(REEF_LOSS_RANGES_DROPPED, region != REEF_NONE);
        return level + (int)stack.dropped++;
    }
    struct range *range = &stack.ranges[stack.count++];
    *range = (struct range){scope, tag, level, 0};
    if (thread && region != REEF_NONE) {
        struct reef_pen pen = reef_thread_pen(thread, reef_ticks());
        if (team != REEF_NONE)
            reef_pen_one_attribute(&pen, REEF_ATTRIBUTE_TEAM, team);
        reef_region_enter(thread, &pen, region);
        range->depth = thread->depth;
    }
    return level;
}

int reef_range_push(const void *scope, const struct reef_label *label)
{
    if (!begin_opening(label))
        return 0;
    int level = push(scope, NULL, region_to_record(label), REEF_NONE);
    reef_writing_end();
    return level;
}

void reef_range_push_region(const void *scope, const void *tag, uint32_t region, uint32_t team)
{
    if (!begin_opening(region != REEF_NONE))
        return;
    push(scope, tag, region != REEF_NONE && may_record() ? region : REEF_NONE, team);
    reef_writing_end();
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

static int pop(const void *scope)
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

int reef_range_pop(const void *scope)
{
    if (!reef_writing_begin())
        return 0;
    int level = pop(scope);
    reef_writing_end();
    return level;
}

void reef_range_pop_tagged(const void *scope, const void *tag)
{
    if (!reef_writing_begin())
        return;
    uint32_t end = stack.count;
    while (end > 0 && (stack.ranges[end - 1].scope != scope || stack.ranges[end - 1].tag != tag))
        end--;
    int level = end > 0 ? stack.ranges[end - 1].level : 0;
    if (stack.dropped > 0)
        stack.dropped--;
    else
        while (end > 0 && pop(scope) > level)
            continue;
    reef_writing_end();
}

void reef_range_mark(const struct reef_label *label)
{
    if (!begin_opening(label))
        return;
    uint32_t region = region_to_record(label);
    if (region != REEF_NONE) {
        struct reef_pen pen = reef_thread_pen(reef_self, reef_ticks());
        reef_region_enter(reef_self, &pen, region);
        reef_region_leave(reef_self, &pen);
    }
    reef_writing_end();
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
