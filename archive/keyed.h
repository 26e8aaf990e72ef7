// Hash tables of records whose first member is a key of up to four numbers.
#ifndef REEF_KEYED_H
#define REEF_KEYED_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct reef_key {
    uint32_t part[4];
};
#define REEF_KEY(...) ((struct reef_key){{__VA_ARGS__}})

// Expands a 64-bit number into two parts of a key.
#define REEF_WIDE(number) (uint32_t)((uint64_t)(number) >> 32), (uint32_t)(number)

// Part by part, as the parts of one have just been stored, and reading two at once would stall.
static inline bool reef_keys_are_equal(struct reef_key a, struct reef_key b)
{
    return !((a.part[0] ^ b.part[0]) | (a.part[1] ^ b.part[1]) | (a.part[2] ^ b.part[2]) |
             (a.part[3] ^ b.part[3]));
}

// `free_record` may be plain g_free.
GHashTable *reef_keyed_new(GDestroyNotify free_record);

void *reef_keyed_find(GHashTable *table, struct reef_key key);

// Finds the record, or adds one of `size` bytes that is zero but for its key.
void *reef_keyed_ensure(GHashTable *table, struct reef_key key, size_t size);

// Empties `from` into a table that has none of its keys.
void reef_keyed_move(GHashTable *to, GHashTable *from);

// Empties the table, and appends copies of its records in any order.
void reef_keyed_drain(GHashTable *table, GArray *records);

// For two records, or keys.
int reef_compare_keys(const void *left, const void *right);

// The records in any order, or in that of their keys. The table still owns them.
GPtrArray *reef_keyed_records(GHashTable *table);
GPtrArray *reef_keyed_sorted(GHashTable *table);

static inline int reef_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#endif
