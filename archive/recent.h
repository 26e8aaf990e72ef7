// Spares a keyed table most lookups, where a few records are in use at a time.
#ifndef REEF_RECENT_H
#define REEF_RECENT_H

#include "archive/encode.h"
#include "archive/keyed.h"

enum { REEF_RECENT_BITS = 8 };

// Starts as zeros, and must be zeroed when a record leaves the table.
struct reef_recent {
    struct reef_key *records[1 << REEF_RECENT_BITS];
};

// In a cache of another kind, with so many bits for its slots.
static inline size_t reef_slot_of(uint64_t number, unsigned bits)
{
    return number * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

// The key comes as two words, which stay in registers.
void *reef_recent_recall(struct reef_key **record, GHashTable *table, uint64_t low, uint64_t high,
                         size_t size);

REEF_INLINE void *reef_recent_ensure(struct reef_recent *recent, GHashTable *table, struct reef_key key,
                                     size_t size)
{
    uint64_t low = key.part[0] | (uint64_t)key.part[1] << 32;
    uint64_t high = key.part[2] | (uint64_t)key.part[3] << 32;
    uint64_t mixed = low * 0x9e3779b97f4a7c15ULL + high * 0xc2b2ae3d27d4eb4fULL;
    struct reef_key **record = &recent->records[mixed >> (64 - REEF_RECENT_BITS)];
    const uint8_t *known = (const uint8_t *)*record;
    if (G_LIKELY(known && reef_load_bytes(known, sizeof low) == low &&
                 reef_load_bytes(known + sizeof low, sizeof high) == high))
        return *record;
    return reef_recent_recall(record, table, low, high, size);
}

#endif
