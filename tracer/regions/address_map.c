#include "tracer/regions/address_map.h"

#include <sys/mman.h>

enum { FIRST_SLOTS = 128 };

static void put(struct reef_address_table *table, uint64_t key, uint64_t stamped_value)
{
    struct reef_address_slot *slot = reef_address_slot(table, key);
    table->count += slot->key == 0;
    slot->stamped_value = stamped_value;
    slot->key = key;
}

// The old table is never freed, since other threads may still be reading it.
static struct reef_address_table *grow(const struct reef_address_table *old)
{
    size_t slots = old ? 4 * (old->mask + 1) : FIRST_SLOTS;
    struct reef_address_table *table = mmap(NULL, sizeof *table + slots * sizeof *table->slots,
                                            PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED)
        return NULL;
    table->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].key)
            put(table, old->slots[i].key, old->slots[i].stamped_value);
    return table;
}

void reef_address_store(struct reef_address_map *map, uint64_t key, uint32_t stamp, uint32_t value)
{
    struct reef_address_table *table = map->table;
    if (!table || table->count > table->mask / 2)
        table = grow(table);
    if (!table)
        return;
    put(table, key, (uint64_t)stamp << 32 | value);
    map->table = table;
}
