#include "analyzer/explain/parts.h"
#include "analyzer/explain/tables.h"

enum { PENDING_BITS = 10 };

struct reef_path_tally {
    const struct reef_story *story;
    GHashTable *sums; // by process and activity
    struct pending {
        uint64_t key;     // those two
        uint64_t time_ns; // not yet added to its sum
    } pending[1 << PENDING_BITS];
};

struct reef_path_tally *reef_path_tally_new(const struct reef_story *story)
{
    struct reef_path_tally *tally = g_new(struct reef_path_tally, 1);
    *tally = (struct reef_path_tally){story, .sums = reef_keyed_new(g_free)};
    return tally;
}

REEF_APART void settle(struct reef_path_tally *tally, struct pending *pending)
{
    if (pending->time_ns == 0)
        return;
    uint32_t process = (uint32_t)(pending->key >> 32);
    const struct reef_activity *activity = reef_activity_at(tally->story->activities, (uint32_t)pending->key);
    struct reef_sum *sum = reef_keyed_ensure(tally->sums, REEF_KEY(process, activity->id), sizeof *sum);
    if (sum->parts++ == 0)
        sum->largest = (struct reef_part){activity, 0, process, REEF_NONE};
    sum->time_ns += pending->time_ns;
    pending->time_ns = 0;
}

REEF_INLINE_ACROSS void reef_path_tally_add(struct reef_path_tally *tally, uint32_t process,
                                            uint32_t activity, uint64_t time_ns)
{
    enum { PROCESSES_APART = 197 };
    uint64_t key = (uint64_t)process << 32 | activity;
    struct pending *pending = &tally->pending[(process * PROCESSES_APART + activity) % (1 << PENDING_BITS)];
    if (G_UNLIKELY(pending->key != key)) {
        settle(tally, pending);
        pending->key = key;
    }
    pending->time_ns += time_ns;
}

static GHashTable *sum_by_name(const struct reef_trace *trace, GHashTable *finer, bool by_rank)
{
    GHashTable *sums = reef_keyed_new(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, finer);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);) {
        const struct reef_activity *activity = sum->largest.activity;
        uint32_t rank = by_rank ? reef_rank_of_process(trace, sum->largest.process) : REEF_NONE;
        reef_add_part(sums, REEF_KEY(activity->name_order, activity->on, rank), reef_part_of(sum));
    }
    return sums;
}

static void add_rows(const struct reef_story *story, GHashTable *sums, struct reef_table *table)
{
    const struct reef_trace *trace = story->trace;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);) {
        const struct reef_activity *activity = sum->largest.activity;
        const union reef_cell cells[] = {REEF_RANK_CELL(reef_rank_of_process(trace, sum->largest.process)),
                                         REEF_T(activity->name),
                                         REEF_T(reef_resource_names[activity->on]),
                                         REEF_N(sum->time_ns),
                                         reef_ratio_cell(sum->time_ns, reef_length_of(story->span)),
                                         REEF_T(reef_function_within(activity)),
                                         REEF_T(activity->where),
                                         reef_ratio_cell(sum->largest.time_ns, sum->time_ns),
                                         REEF_N(sum->parts)};
        reef_table_add(table, cells, table->column_count);
    }
    reef_table_sort(table, "path_ns");
}

#define PATH_COLUMNS                                                                  \
    {"name", REEF_COLUMN_NAME, "name"}, {"on", REEF_COLUMN_WORD, "on"},               \
        {"path_ns", REEF_COLUMN_TIME, "time"}, {"share", REEF_COLUMN_SHARE, "share"}, \
        {"function", REEF_COLUMN_NAME, NULL},                                         \
    {                                                                                 \
        "where", REEF_COLUMN_NAME, "where"                                            \
    }

void reef_report_critical_path(struct reef_path_tally *tally, struct reef_report *report)
{
    static const struct reef_column path_columns[] = {{"rank", REEF_COLUMN_NUMBER, "rank"}, PATH_COLUMNS};
    static const struct reef_column name_columns[] = {{"most_rank", REEF_COLUMN_NUMBER, "mostly rank"},
                                                      PATH_COLUMNS,
                                                      {"most_share", REEF_COLUMN_SHARE, "its share"},
                                                      {"ranks", REEF_COLUMN_COUNT, "ranks"}};
    struct reef_table *path =
        reef_report_add(report, "critical_path", path_columns, G_N_ELEMENTS(path_columns));
    struct reef_table *names =
        reef_report_add(report, "path_names", name_columns, G_N_ELEMENTS(name_columns));
    if (!tally)
        return;
    const struct reef_story *story = tally->story;
    for (size_t i = 0; i < G_N_ELEMENTS(tally->pending); i++)
        settle(tally, &tally->pending[i]);
    g_autoptr(GHashTable) finest = tally->sums;
    g_free(tally);
    g_autoptr(GHashTable) by_rank = sum_by_name(story->trace, finest, true);
    g_autoptr(GHashTable) by_name = sum_by_name(story->trace, by_rank, false);
    add_rows(story, by_rank, path);
    add_rows(story, by_name, names);
}
