// From ids to ids. Some writers count from 0, and others leave wide gaps.
#ifndef REEF_PLAIN_ID_TABLE_H
#define REEF_PLAIN_ID_TABLE_H

#include "archive/encode.h"
#include "archive/format.h"

#include <glib.h>

struct reef_id_pair {
    uint32_t from;
    uint32_t to;
};

// All zeros is an empty table.
struct reef_id_table {
    uint32_t *dense; // REEF_NONE in the gaps
    uint32_t dense_count;
    uint32_t sparse_count;
    struct reef_id_pair *sparse; // ascending
};

GArray *reef_id_pairs_new(void);
void reef_id_pairs_add(GArray *pairs, uint64_t from, uint64_t to);

// Frees the pairs. Of several for one id, the last counts.
struct reef_id_table reef_id_table_of(GArray *pairs);
void reef_id_table_clear(struct reef_id_table *table);

uint32_t reef_id_table_search(const struct reef_id_table *table, uint64_t id);

// REEF_NONE for an id that it lacks.
REEF_INLINE uint32_t reef_id_table_find(const struct reef_id_table *table, uint64_t id)
{
    if (id < table->dense_count)
        return table->dense[id];
    return table->sparse_count > 0 ? reef_id_table_search(table, id) : REEF_NONE;
}

#endif
