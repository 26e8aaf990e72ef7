// The inside of a cache of logs, for the searches that must be inline.
#ifndef REEF_LOG_CACHE_H
#define REEF_LOG_CACHE_H

#include "analyzer/store/log.h"

#include <stdatomic.h>

struct reef_log_slot {
    const struct reef_log *log;
    struct reef_log_layout layout;
    uint64_t last_ns;     // a search for a time after the layout's `after_ns` and up to this ends here
    uint8_t *rows;        // in memory of its own, which begins with a layout
    const uint8_t *found; // by the last search
    uint32_t block;
    uint32_t room;
};

// Each log has two slots, for its even and its odd blocks, and logs with nearby seats have different ones.
struct reef_log_cache {
    struct reef_spill *spill;
    struct reef_log_loans *loans;
    struct reef_cached_page **pages; // of the index, one for each two slots
    uint32_t mask;
    uint64_t record[REEF_WIDEST_RECORD]; // the one that a cursor gave last
    struct reef_log_slot slots[];
};

// The width tells a location's trail from its holdups. Neighbours in a grid of ranks are often a power of two
// apart, so each round through the slots starts elsewhere.
REEF_INLINE struct reef_log_slot *reef_log_slots(struct reef_log_cache *cache, const struct reef_log *log,
                                                 unsigned width)
{
    enum { ROUND_BITS = 9, ROUND_STEP = 197 };
    // It changes once, as the log is borrowed. Looking in the wrong slots until then finds nothing.
    uint32_t seat = atomic_load_explicit(&log->seat, memory_order_relaxed);
    uint32_t number = 2 * (seat + (seat >> ROUND_BITS) * ROUND_STEP) + (width & 1);
    return &cache->slots[2 * number & cache->mask];
}

// The block that has the first record of that time or later. NULL if all are earlier.
struct reef_log_slot *reef_log_fetch(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns);

// The first row of that time or later, which the slot must have.
REEF_INLINE const uint8_t *reef_log_search(const struct reef_log_slot *slot, uint64_t time_ns)
{
    const struct reef_log_layout *layout = &slot->layout;
    uint64_t wanted = time_ns - layout->after_ns;
    const uint8_t *row = slot->rows;
    for (size_t count = layout->row_count; count > 1; count -= count / 2) {
        size_t half = count / 2 * layout->row_size;
        row +=
            half & -(size_t)(reef_load_bytes(row + half - layout->row_size, layout->column_ends[0]) < wanted);
    }
    return row;
}

// A walk mostly comes back to just before where it left. The processor guesses that, where it would have to
// wait for each step of a search.
REEF_INLINE const uint8_t *reef_log_search_nearby(struct reef_log_slot *slot, uint64_t time_ns)
{
    enum { NEARBY = 16 };
    uint64_t wanted = time_ns - slot->layout.after_ns;
    unsigned size = slot->layout.column_ends[0];
    ptrdiff_t step = slot->layout.row_size;
    const uint8_t *row = slot->found;
    if (reef_load_bytes(row, size) < wanted) {
        if (row - slot->rows + NEARBY * step < slot->layout.row_count * step &&
            reef_load_bytes(row + NEARBY * step, size) < wanted)
            return slot->found = reef_log_search(slot, time_ns);
        while (reef_load_bytes(row, size) < wanted)
            row += step;
    } else {
        if (row - slot->rows < NEARBY * step || reef_load_bytes(row - NEARBY * step, size) >= wanted)
            return slot->found = reef_log_search(slot, time_ns);
        while (reef_load_bytes(row - step, size) >= wanted)
            row -= step;
    }
    return slot->found = row;
}

REEF_INLINE bool reef_log_slot_has(const struct reef_log_slot *slot, const struct reef_log *log,
                                   uint64_t time_ns)
{
    return slot->layout.after_ns < time_ns && time_ns <= slot->last_ns && slot->log == log;
}

// As reef_log_fetch, but quicker where the cache has that block.
REEF_INLINE struct reef_log_slot *reef_log_slot_at(struct reef_log_cache *cache, const struct reef_log *log,
                                                   unsigned width, uint64_t time_ns)
{
    struct reef_log_slot *slot = reef_log_slots(cache, log, width);
    return reef_log_slot_has(slot, log, time_ns) || G_LIKELY(reef_log_slot_has(++slot, log, time_ns))
               ? slot
               : reef_log_fetch(cache, log, time_ns);
}

// Where to read backwards from. It lasts until the cache's next use.
struct reef_log_spot {
    const struct reef_log_layout *layout;
    const uint8_t *row;   // the first of that time or later; NULL if there is none
    const uint8_t *first; // of its block
    uint64_t before_ns;   // the time of the record before `first`, or 0
};

REEF_INLINE struct reef_log_spot reef_log_spot_at(struct reef_log_cache *cache, const struct reef_log *log,
                                                  unsigned width, uint64_t time_ns)
{
    struct reef_log_slot *slot = reef_log_slot_at(cache, log, width, time_ns);
    if (!slot)
        return (struct reef_log_spot){.before_ns = log->index.last_ns};
    return (struct reef_log_spot){&slot->layout, reef_log_search_nearby(slot, time_ns), slot->rows,
                                  slot->layout.after_ns};
}

#endif
