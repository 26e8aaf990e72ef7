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

REEF_INLINE void *reef_recent_ensure(struct reef_recent *recent, GHashTable *table, struct reef_key key,
                                     size_t size)
{
    uint32_t mixed = key.part[0] * 0x9e3779b1U + key.part[1] * 0x85ebca77U + key.part[2] * 0xc2b2ae3dU +
                     key.part[3] * 0x27d4eb2fU;
    struct reef_key **record = &recent->records[mixed >> (32 - REEF_RECENT_BITS)];
    if (!*record || !reef_keys_are_equal(**record, key))
        *record = reef_keyed_ensure(table, key, size);
    return *record;
}

#endif
