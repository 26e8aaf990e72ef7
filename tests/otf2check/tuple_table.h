/* A hash table from a few integers to a zero-initialised value. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct tuple {
    uint64_t part[4];
};

/* `free_value` releases a value's own memory too; g_free does for plain ones. */
GHashTable *tuple_table_new(GDestroyNotify free_value);
void *tuple_table_get_or_add(GHashTable *table, struct tuple key, size_t value_size);
