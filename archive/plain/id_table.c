#include "archive/plain/id_table.h"

#include "archive/keyed.h"

GArray *reef_id_pairs_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct reef_id_pair));
}

void reef_id_pairs_add(GArray *pairs, uint64_t from, uint64_t to)
{
    if (from < REEF_NONE && to < REEF_NONE)
        g_array_append_val(pairs, ((struct reef_id_pair){(uint32_t)from, (uint32_t)to}));
}

static int by_id(const void *left, const void *right)
{
    return reef_compare(((const struct reef_id_pair *)left)->from,
                        ((const struct reef_id_pair *)right)->from);
}

struct reef_id_table reef_id_table_of(GArray *pairs)
{
    enum { SPARSEST_DENSE_TABLE = 4 };
    g_array_sort(pairs, by_id);
    struct reef_id_table table = {.sparse_count = pairs->len};
    table.sparse = (struct reef_id_pair *)g_array_free(pairs, FALSE);
    uint32_t span = table.sparse_count > 0 ? table.sparse[table.sparse_count - 1].from + 1 : 0;
    if (span / SPARSEST_DENSE_TABLE > table.sparse_count)
        return table;
    uint32_t *dense = g_new(uint32_t, span);
    for (uint32_t id = 0; id < span; id++)
        dense[id] = REEF_NONE;
    for (uint32_t i = 0; i < table.sparse_count; i++)
        dense[table.sparse[i].from] = table.sparse[i].to;
    g_free(table.sparse);
    return (struct reef_id_table){.dense = dense, .dense_count = span};
}

void reef_id_table_clear(struct reef_id_table *table)
{
    g_free(table->dense);
    g_free(table->sparse);
}

uint32_t reef_id_table_search(const struct reef_id_table *table, uint64_t id)
{
    uint32_t low = 0;
    for (uint32_t high = table->sparse_count; low + 1 < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (table->sparse[middle].from <= id)
            low = middle;
        else
            high = middle;
    }
    return table->sparse[low].from == id ? table->sparse[low].to : REEF_NONE;
}
