#include "archive/recent.h"

__attribute__((noinline)) void *reef_recent_recall(struct reef_key **record, GHashTable *table, uint64_t low,
                                                   uint64_t high, size_t size)
{
    struct reef_key key =
        REEF_KEY((uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32));
    return *record = reef_keyed_ensure(table, key, size);
}
