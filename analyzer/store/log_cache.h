// The inside of a cache of logs, for the searches that must be inline.
#ifndef REEF_LOG_CACHE_H
#define REEF_LOG_CACHE_H

#include "analyzer/store/log.h"

enum { REEF_LOG_GROUP = 8, REEF_LOG_GROUPS = REEF_LOG_NUMBERS / 2 / REEF_LOG_GROUP };

struct reef_log_slot {
    const struct reef_log *log;
    uint64_t after_ns; // a search for a time after this and up to `last_ns` ends here
    uint64_t last_ns;
    uint32_t block;
    uint32_t count;
    // The last time in each group of records, so that a search touches few lines of memory. This and the
    // records end with times of UINT64_MAX.
    uint64_t *group_ends;
    uint64_t *numbers;
    const uint64_t *found; // by the last search
};

// Each log has two slots, for its even and its odd blocks, and logs with nearby seats have different ones.
struct reef_log_cache {
    struct reef_spill *spill;
    struct reef_log_loans *loans;
    uint32_t mask;
    struct reef_log_slot slots[];
};

// The width tells a location's trail from its holdups. Neighbours in a grid of ranks are often a power of two
// apart, so each round through the slots starts elsewhere.
REEF_INLINE struct reef_log_slot *reef_log_slots(struct reef_log_cache *cache, const struct reef_log *log,
                                                 unsigned width)
{
    enum { ROUND_BITS = 9, ROUND_STEP = 197 };
    uint32_t number = 2 * (log->seat + (log->seat >> ROUND_BITS) * ROUND_STEP) + (width & 1);
    return &cache->slots[2 * number & cache->mask];
}

// The block that has the first record of that time or later. NULL if all are earlier.
struct reef_log_slot *reef_log_fetch(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns);

REEF_INLINE const uint64_t *reef_log_search(const struct reef_log_slot *slot, unsigned width,
                                            uint64_t time_ns)
{
    size_t group = 0;
#pragma GCC unroll 6
    for (size_t step = REEF_LOG_GROUPS / 2; step > 0; step /= 2)
        if (step * REEF_LOG_GROUP * width < REEF_LOG_NUMBERS)
            group += step & -(size_t)(slot->group_ends[group + step - 1] < time_ns);
    const uint64_t *record = slot->numbers + group * REEF_LOG_GROUP * width;
#pragma GCC unroll 3
    for (size_t step = REEF_LOG_GROUP / 2; step > 0; step /= 2)
        record += step * width & -(size_t)(record[(step - 1) * width] < time_ns);
    return record;
}

// A walk mostly comes back to just before where it left. The processor guesses that, where it would have to
// wait for each step of a search.
REEF_INLINE const uint64_t *reef_log_search_nearby(struct reef_log_slot *slot, ptrdiff_t width,
                                                   uint64_t time_ns)
{
    enum { NEARBY = 16 };
    const uint64_t *record = slot->found;
    if (record[0] < time_ns) {
        if (record + NEARBY * width >= slot->numbers + slot->count || record[NEARBY * width] < time_ns)
            return slot->found = reef_log_search(slot, width, time_ns);
        while (record[0] < time_ns)
            record += width;
    } else {
        if (record - slot->numbers < NEARBY * width || record[-NEARBY * width] >= time_ns)
            return slot->found = reef_log_search(slot, width, time_ns);
        while (record[-width] >= time_ns)
            record -= width;
    }
    return slot->found = record;
}

REEF_INLINE bool reef_log_slot_has(const struct reef_log_slot *slot, const struct reef_log *log,
                                   uint64_t time_ns)
{
    return slot->after_ns < time_ns && time_ns <= slot->last_ns && slot->log == log;
}

// Where to read backwards from. It lasts until the cache's next use.
struct reef_log_spot {
    const uint64_t *record; // the first of that time or later; NULL if there is none
    const uint64_t *first;  // of those that lie side by side with it
    uint64_t before_ns;     // the time of the record before `first`, or 0
};

REEF_INLINE struct reef_log_spot reef_log_spot_at(struct reef_log_cache *cache, const struct reef_log *log,
                                                  unsigned width, uint64_t time_ns)
{
    struct reef_log_slot *slot = reef_log_slots(cache, log, width);
    if (!reef_log_slot_has(slot, log, time_ns) && G_UNLIKELY(!reef_log_slot_has(++slot, log, time_ns)) &&
        !(slot = reef_log_fetch(cache, log, time_ns)))
        return (struct reef_log_spot){.before_ns =
                                          log->block_count ? log->blocks[log->block_count - 1].last_ns : 0};
    return (struct reef_log_spot){reef_log_search_nearby(slot, width, time_ns), slot->numbers,
                                  slot->after_ns};
}

#endif
