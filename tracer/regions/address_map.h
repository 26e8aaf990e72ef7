// A cache from addresses to numbers that is read without a lock, and filled without malloc.
#ifndef REEF_REGIONS_ADDRESS_MAP_H
#define REEF_REGIONS_ADDRESS_MAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reef_address_table {
    size_t mask;
    size_t count;
    struct reef_address_slot {
        _Atomic uint64_t key;
        _Atomic uint64_t stamped_value;
    } slots[];
};

// Start from all zeros. Keys are never 0. An entry counts only under the stamp that it was stored with.
struct reef_address_map {
    struct reef_address_table *_Atomic table;
};

static inline struct reef_address_slot *reef_address_slot(struct reef_address_table *table, uint64_t key)
{
    for (size_t index = key * 0x9e3779b97f4a7c15 >> 32;; index++) {
        struct reef_address_slot *slot = &table->slots[index & table->mask];
        uint64_t present = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (present == key || present == 0)
            return slot;
    }
}

static inline bool reef_address_find(struct reef_address_map *map, uint64_t key, uint32_t stamp,
                                     uint32_t *value)
{
    struct reef_address_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
    struct reef_address_slot *slot = table ? reef_address_slot(table, key) : NULL;
    uint64_t stamped = slot && slot->key == key ? slot->stamped_value : ~(uint64_t)stamp << 32;
    *value = (uint32_t)stamped;
    return stamped >> 32 == stamp;
}

// Under the lock. Without memory it stores nothing.
void reef_address_store(struct reef_address_map *map, uint64_t key, uint32_t stamp, uint32_t value);

#endif
