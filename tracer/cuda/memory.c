#include "tracer/cuda/memory.h"

#include "tracer/core/counters.h"
#include "tracer/core/loss.h"

#include <search.h>
#include <stdlib.h>

struct known {
    struct reef_allocation allocation;
    struct known *next;
    struct known **link; // the pointer to this one
};

struct total {
    struct reef_series series;
    uint64_t bytes;
};

atomic_bool reef_memory_is_followed;

// Not the collector's lock, which may be held during a write: every message comes through here.
static pthread_mutex_t searching = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

// These need the collector's lock, and so does any change to the tree.
static struct known *all_known;
static struct total totals[REEF_MANAGED + 1][REEF_MOST_DEVICES];

// Allocations that overlap are equal.
static int by_range(const void *left, const void *right)
{
    const struct reef_allocation *a = left;
    const struct reef_allocation *b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->bytes ? -1 : 0;
    return a->address - b->address >= b->bytes;
}

static struct known *find(uint64_t address, uint64_t bytes)
{
    struct known **node =
        tfind(&(struct reef_allocation){.address = address, .bytes = bytes}, &tree, by_range);
    return node ? *node : NULL;
}

static struct total *total_of(const struct reef_allocation *allocation)
{
    static const char *const texts[][2] = {
        [REEF_PINNED] = {"CUDA pinned memory", "Host memory that CUDA has pinned"},
        [REEF_DEVICE] = {"CUDA Memory", "Device memory that the program has allocated, from pools too"},
        [REEF_MANAGED] = {"CUDA managed memory", "Unified memory that the program has allocated"},
    };
    bool on_device = allocation->memory == REEF_DEVICE;
    struct total *total = &totals[allocation->memory][on_device ? allocation->device % REEF_MOST_DEVICES : 0];
    if (!total->series.name)
        total->series = (struct reef_series){.name = texts[allocation->memory][0],
                                             .unit = "bytes",
                                             .description = texts[allocation->memory][1],
                                             .mode = OTF2_METRIC_ABSOLUTE_NEXT,
                                             .device = on_device ? allocation->device : REEF_NONE};
    return total;
}

// Only an allocation states its size.
static void record(const struct reef_allocation *allocation, bool is_new, uint32_t correlation)
{
    struct total *total = total_of(allocation);
    total->bytes += is_new ? allocation->bytes : -allocation->bytes;
    const struct reef_annotation annotations[] = {
        {REEF_ATTRIBUTE_CORRELATION, correlation},
        {REEF_ATTRIBUTE_MEMORY, reef_named_string(reef_memory_name(allocation->memory))},
        {REEF_ATTRIBUTE_ADDRESS, allocation->address},
        {REEF_ATTRIBUTE_BYTES, allocation->bytes},
    };
    reef_series_add(&total->series, 0, total->bytes, annotations,
                    sizeof annotations / sizeof *annotations - !is_new);
}

static void release(struct known *known, uint32_t correlation)
{
    pthread_mutex_lock(&searching);
    tdelete(known, &tree, by_range);
    pthread_mutex_unlock(&searching);
    *known->link = known->next;
    if (known->next)
        known->next->link = known->link;
    record(&known->allocation, false, correlation);
    free(known);
}

static void release_range(uint64_t address, uint64_t bytes, uint32_t correlation)
{
    for (struct known *known; (known = find(address, bytes));)
        release(known, correlation);
}

void reef_memory_allocated(struct reef_allocation allocation, uint32_t correlation)
{
    if (allocation.bytes == 0)
        return;
    reef_lock();
    // What a graph or a destroyed pool frees, no call announces.
    release_range(allocation.address, allocation.bytes, correlation);
    struct known *known = malloc(sizeof *known);
    if (known)
        *known = (struct known){allocation, all_known, &all_known};
    pthread_mutex_lock(&searching);
    bool is_added = known && tsearch(known, &tree, by_range);
    pthread_mutex_unlock(&searching);
    if (is_added) {
        if (all_known)
            all_known->link = &known->next;
        all_known = known;
        record(&allocation, true, correlation);
    } else {
        free(known);
        reef_count_loss(REEF_LOSS_ALLOCATION_UNTRACKED, 1);
    }
    reef_unlock();
}

void reef_memory_freed(uint64_t address, uint64_t bytes, uint32_t correlation)
{
    reef_lock();
    const struct known *first = find(address, 1);
    if (first && first->allocation.address == address)
        release_range(address, bytes ? bytes : 1, correlation);
    reef_unlock();
}

void reef_memory_context_ends(const void *context)
{
    reef_lock();
    for (struct known *known = all_known, *next; known; known = next) {
        next = known->next;
        if (known->allocation.context == context)
            release(known, 0);
    }
    reef_unlock();
}

struct reef_allocation reef_memory_at(uint64_t address)
{
    pthread_mutex_lock(&searching);
    const struct known *known = find(address, 1);
    struct reef_allocation allocation =
        known ? known->allocation : (struct reef_allocation){.memory = REEF_HOST};
    pthread_mutex_unlock(&searching);
    return allocation;
}

static void describe_end(struct reef_pen *pen, uint8_t *list, const void *buffer, bool is_source)
{
    struct reef_allocation allocation = reef_memory_at((uintptr_t)buffer);
    reef_pen_attribute(pen, list, is_source ? REEF_ATTRIBUTE_FROM_ADDRESS : REEF_ATTRIBUTE_TO_ADDRESS,
                       (uintptr_t)buffer);
    if (allocation.memory != REEF_HOST)
        reef_pen_attribute(pen, list, is_source ? REEF_ATTRIBUTE_FROM_MEMORY : REEF_ATTRIBUTE_TO_MEMORY,
                           reef_named_string(reef_memory_name(allocation.memory)));
    if (allocation.memory == REEF_DEVICE)
        reef_pen_attribute(pen, list, is_source ? REEF_ATTRIBUTE_FROM_DEVICE : REEF_ATTRIBUTE_TO_DEVICE,
                           allocation.device);
}

void reef_memory_describe(struct reef_pen *pen, uint8_t *list, const void *from, const void *to)
{
    if (from)
        describe_end(pen, list, from, true);
    if (to)
        describe_end(pen, list, to, false);
}

struct reef_pen reef_memory_annotate_slowly(struct reef_pen pen, const void *from, const void *to)
{
    if (from || to) {
        uint8_t *list = reef_pen_attributes(&pen);
        reef_memory_describe(&pen, list, from, to);
        reef_pen_end(&pen, list);
    }
    return pen;
}
