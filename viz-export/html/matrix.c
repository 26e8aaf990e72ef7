#include "viz-export/html/matrix.h"

#include "archive/keyed.h"

enum { MOST_MATRIX_SIDE = 256 };

struct sum {
    struct reef_key key;
    uint64_t count;
    uint64_t bytes;
};

uint32_t reef_matrix_step(const struct reef_report *report)
{
    uint64_t ranks = reef_table_get(reef_report_find(report, "run"), 0, "ranks").number;
    return (uint32_t)((MAX(ranks, 1) - 1) / MOST_MATRIX_SIDE + 1);
}

void reef_report_matrix(const struct reef_report *report, struct reef_report *digests)
{
    static const struct reef_column columns[] = {
        {"from", REEF_COLUMN_NUMBER, NULL},
        {"to", REEF_COLUMN_NUMBER, NULL},
        {"count", REEF_COLUMN_COUNT, NULL},
        {"bytes", REEF_COLUMN_BYTES, NULL},
    };
    const struct reef_table *messages = reef_report_find(report, "messages");
    uint32_t step = reef_matrix_step(report);
    g_autoptr(GHashTable) sums = reef_keyed_new(g_free);
    for (size_t row = 0; row < reef_table_rows(messages); row++) {
        uint64_t from = reef_table_get(messages, row, "from").number / step;
        uint64_t to = reef_table_get(messages, row, "to").number / step;
        if (from >= MOST_MATRIX_SIDE || to >= MOST_MATRIX_SIDE)
            continue;
        struct sum *sum = reef_keyed_ensure(sums, REEF_KEY((uint32_t)from, (uint32_t)to), sizeof *sum);
        sum->count += reef_table_get(messages, row, "count").number;
        sum->bytes += reef_table_get(messages, row, "bytes").number;
    }
    struct reef_table *table = reef_report_add(digests, "matrix", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(sums);
    for (guint i = 0; i < all->len; i++) {
        const struct sum *sum = all->pdata[i];
        REEF_ADD_ROW(table, REEF_N(sum->key.part[0]), REEF_N(sum->key.part[1]), REEF_N(sum->count),
                     REEF_N(sum->bytes));
    }
}
