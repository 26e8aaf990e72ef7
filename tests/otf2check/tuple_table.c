#include "tuple_table.h"

#include <string.h>

static guint hash_tuple(gconstpointer key)
{
    const struct tuple *tuple = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tuple->part); i++)
        hash = (hash ^ tuple->part[i]) * 0x9e3779b97f4a7c15U + (hash >> 32);
    return (guint)(hash >> 32);
}

static gboolean tuples_are_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct tuple)) == 0;
}

GHashTable *tuple_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_tuple, tuples_are_equal, g_free, free_value);
}

void *tuple_table_get_or_add(GHashTable *table, struct tuple key, size_t value_size)
{
    void *value = g_hash_table_lookup(table, &key);
    if (!value) {
        value = g_malloc0(value_size);
        g_hash_table_insert(table, g_memdup2(&key, sizeof key), value);
    }
    return value;
}
