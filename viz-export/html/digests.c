#include "viz-export/html/digests.h"

#include "archive/keyed.h"

enum { MOST_MATRIX_SIDE = 256 };

struct sum {
    struct reef_key key;
    size_t any_row;
    uint64_t amounts[2];
};

uint32_t reef_matrix_step(const struct reef_report *report)
{
    uint64_t ranks = reef_table_get(reef_report_find(report, "run"), 0, "ranks").number;
    return (uint32_t)((MAX(ranks, 1) - 1) / MOST_MATRIX_SIDE + 1);
}

static void add_matrix(struct reef_report *digests, const struct reef_table *messages, uint32_t step)
{
    static const struct reef_column columns[] = {
        {"from", REEF_COLUMN_NUMBER, NULL},
        {"to", REEF_COLUMN_NUMBER, NULL},
        {"count", REEF_COLUMN_COUNT, NULL},
        {"bytes", REEF_COLUMN_BYTES, NULL},
    };
    g_autoptr(GHashTable) sums = reef_keyed_new(g_free);
    for (size_t row = 0; row < reef_table_rows(messages); row++) {
        uint64_t from = reef_table_get(messages, row, "from").number / step;
        uint64_t to = reef_table_get(messages, row, "to").number / step;
        if (from >= MOST_MATRIX_SIDE || to >= MOST_MATRIX_SIDE)
            continue;
        struct sum *sum = reef_keyed_ensure(sums, REEF_KEY((uint32_t)from, (uint32_t)to), sizeof *sum);
        sum->amounts[0] += reef_table_get(messages, row, "count").number;
        sum->amounts[1] += reef_table_get(messages, row, "bytes").number;
    }
    struct reef_table *table = reef_report_add(digests, "matrix", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(sums);
    for (guint i = 0; i < all->len; i++) {
        const struct sum *sum = all->pdata[i];
        REEF_ADD_ROW(table, REEF_N(sum->key.part[0]), REEF_N(sum->key.part[1]), REEF_N(sum->amounts[0]),
                     REEF_N(sum->amounts[1]));
    }
}

// The columns are two texts of `source`, and a number that is summed over the rows that agree in those.
static void add_totals(struct reef_report *digests, const char *name, const struct reef_table *source,
                       const struct reef_column columns[3])
{
    g_autoptr(GHashTable) sums = reef_keyed_new(g_free);
    for (size_t row = 0; row < reef_table_rows(source); row++) {
        // A table's texts are interned, so they compare as numbers.
        uint64_t first = reef_table_get(source, row, columns[0].key).number;
        uint64_t second = reef_table_get(source, row, columns[1].key).number;
        struct sum *sum = reef_keyed_ensure(sums, REEF_KEY(REEF_WIDE(first), REEF_WIDE(second)), sizeof *sum);
        sum->any_row = row;
        sum->amounts[0] += reef_table_get(source, row, columns[2].key).number;
    }
    struct reef_table *table = reef_report_add(digests, name, columns, 3);
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (const struct sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);)
        REEF_ADD_ROW(table, reef_table_get(source, sum->any_row, columns[0].key),
                     reef_table_get(source, sum->any_row, columns[1].key), REEF_N(sum->amounts[0]));
    reef_table_sort(table, columns[2].key);
}

void reef_add_digests(struct reef_report *digests, const struct reef_report *report)
{
    static const struct reef_column waits[] = {{"kind", REEF_COLUMN_WORD, NULL},
                                               {"region", REEF_COLUMN_NAME, NULL},
                                               {"wait_ns", REEF_COLUMN_TIME, NULL}};
    static const struct reef_column path[] = {{"on", REEF_COLUMN_WORD, NULL},
                                              {"name", REEF_COLUMN_NAME, NULL},
                                              {"path_ns", REEF_COLUMN_TIME, NULL}};
    add_matrix(digests, reef_report_find(report, "messages"), reef_matrix_step(report));
    for (guint i = 0; i < report->tables->len; i++) {
        const struct reef_table *table = report->tables->pdata[i];
        if (strcmp(table->name, "waits") == 0)
            add_totals(digests, "wait_totals", table, waits);
        if (strcmp(table->name, "critical_path") == 0)
            add_totals(digests, "path_totals", table, path);
    }
}
