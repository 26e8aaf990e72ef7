#include "archive/keyed.h"

#include <string.h>

static guint hash_key(const void *record)
{
    uint64_t halves[2];
    memcpy(halves, record, sizeof halves);
    uint64_t mixed = halves[0] * 0x9e3779b97f4a7c15ULL;
    return (guint)(((mixed ^ mixed >> 32) + halves[1]) * 0xc2b2ae3d27d4eb4fULL >> 32);
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    return reef_keys_are_equal(*(const struct reef_key *)left, *(const struct reef_key *)right);
}

GHashTable *reef_keyed_new(GDestroyNotify free_record)
{
    return g_hash_table_new_full(hash_key, keys_are_equal, free_record, NULL);
}

void *reef_keyed_find(GHashTable *table, struct reef_key key)
{
    return g_hash_table_lookup(table, &key);
}

void *reef_keyed_ensure(GHashTable *table, struct reef_key key, size_t size)
{
    struct reef_key *record = g_hash_table_lookup(table, &key);
    if (!record) {
        record = memset(g_malloc(size), 0, size); // calloc passes by the thread's cache of freed memory
        *record = key;
        g_hash_table_add(table, record);
    }
    return record;
}

int reef_compare_keys(const void *left, const void *right)
{
    const struct reef_key *a = left;
    const struct reef_key *b = right;
    for (size_t i = 0; i < G_N_ELEMENTS(a->part); i++)
        if (a->part[i] != b->part[i])
            return a->part[i] < b->part[i] ? -1 : 1;
    return 0;
}

static int by_key(const void *left, const void *right)
{
    return reef_compare_keys(*(const void *const *)left, *(const void *const *)right);
}

GPtrArray *reef_keyed_records(GHashTable *table)
{
    GPtrArray *records = g_ptr_array_sized_new(g_hash_table_size(table));
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *record; g_hash_table_iter_next(&each, &record, NULL);)
        g_ptr_array_add(records, record);
    return records;
}

GPtrArray *reef_keyed_sorted(GHashTable *table)
{
    GPtrArray *records = reef_keyed_records(table);
    g_ptr_array_sort(records, by_key);
    return records;
}

void reef_keyed_move(GHashTable *to, GHashTable *from)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, from);
    for (void *record; g_hash_table_iter_next(&each, &record, NULL);)
        g_hash_table_add(to, record);
    g_hash_table_steal_all(from);
}

void reef_keyed_drain(GHashTable *table, GArray *records)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *record; g_hash_table_iter_next(&each, &record, NULL);)
        g_array_append_vals(records, record, 1);
    g_hash_table_remove_all(table);
}
