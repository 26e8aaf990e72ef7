#include "analyzer/explain/division.h"
#include "analyzer/explain/ledgers.h"
#include "analyzer/explain/tables.h"
#include "analyzer/explain/wait_causes.h"
#include "analyzer/summary.h"
#include "archive/parallel.h"
#include "archive/progress.h"
#include "archive/recent.h"
#include "symbols/call_sites.h"

// Any rank may be late for any other, so the rows of each are limited.
enum { MOST_ROWS = 1 << 16, LEAST_ROWS_A_RANK = 4, MOST_ROWS_A_RANK = 1024 };

enum { MOST_SUMS_A_THREAD = 1 << 13 };

struct pass {
    const struct reef_story *story;
    struct reef_ledgers ledgers;
    uint32_t *namesakes;
    char **places;            // by call site, once needed
    struct reef_table *table; // `waits`, if that gets rows
    struct reef_wait_causes *causes;
};

struct row {
    struct reef_sum sum;
    uint32_t rank;
};

struct worker {
    const struct reef_story *story;
    struct reef_log_cache *cache;
    GHashTable *all; // summed over the waiting ranks
    GArray *rows;    // of the batch in hand; NULL if none are wanted
};

static void *start_worker(void *context)
{
    struct worker *worker = g_new(struct worker, 1);
    const struct pass *pass = context;
    worker->story = pass->story;
    worker->cache = reef_story_cache_new(worker->story);
    worker->all = reef_keyed_new(g_free);
    worker->rows = pass->table ? g_array_new(FALSE, FALSE, sizeof(struct row)) : NULL;
    return worker;
}

static void end_worker(void *context, void *data)
{
    struct worker *worker = data;
    reef_wait_causes_take(((struct pass *)context)->causes, worker->all);
    g_hash_table_unref(worker->all);
    g_clear_pointer(&worker->rows, g_array_unref);
    reef_log_cache_free(worker->cache);
    g_free(worker);
}

static const char *place_of(const struct pass *pass, uint32_t site)
{
    const struct reef_story *story = pass->story;
    if (site != REEF_NONE && !pass->places[site])
        pass->places[site] = reef_words_for_line(reef_name_call_site(story->names, story->trace, site));
    return site == REEF_NONE ? "" : pass->places[site];
}

static void add_row(const struct pass *pass, struct reef_table *table, const struct reef_sum *sum,
                    union reef_cell second)
{
    const struct reef_trace *trace = pass->story->trace;
    uint32_t region = sum->key.part[REEF_WAIT_REGION];
    const struct reef_activity *cause = sum->largest.activity;
    bool has_name = sum->key.part[REEF_WAIT_CAUSE_NAME] != REEF_NONE;
    uint32_t process = table == pass->table ? sum->key.part[REEF_WAIT_CAUSE_PROCESS] : sum->largest.process;
    REEF_ADD_ROW(table, REEF_T(reef_mark_name(sum->key.part[REEF_WAIT_KIND])), second,
                 REEF_T(region == REEF_NONE ? "" : reef_region_at(trace, region)->name),
                 REEF_RANK_CELL(reef_rank_of_process(trace, process)),
                 REEF_T(has_name ? cause->name : "(other)"), REEF_N(sum->time_ns),
                 REEF_T(place_of(pass, sum->largest.site)),
                 REEF_T(has_name ? reef_function_within(cause) : ""), REEF_T(has_name ? cause->where : ""));
}

static bool is_larger(const struct reef_sum *a, const struct reef_sum *b)
{
    return a->time_ns != b->time_ns ? a->time_ns > b->time_ns : reef_compare_keys(a, b) < 0;
}

// Brings so many of the largest to the front, in any order: Hoare's selection.
static void put_largest_first(GPtrArray *sums, guint count)
{
    void **all = sums->pdata;
    for (guint first = 0, end = sums->len; first < count && count < end;) {
        void *pivot = all[first];
        guint larger = first;
        for (guint i = first + 1; i < end; i++) {
            if (!is_larger(all[i], pivot))
                continue;
            all[larger++] = all[i];
            all[i] = all[larger];
        }
        all[larger] = pivot;
        if (larger < count)
            first = larger + 1;
        else
            end = larger;
    }
}

// The rows past the limit lose the cause's rank. If they are still too many, the smallest lose its name too.
// Empties `waits`.
static void choose_rows(const struct reef_story *story, GArray *waits, uint32_t rank, GArray *rows)
{
    guint limit = CLAMP(MOST_ROWS / (story->view->ranks ? MAX(story->ranks, 1) : story->trace->ranks),
                        LEAST_ROWS_A_RANK, MOST_ROWS_A_RANK);
    for (int dropped = REEF_WAIT_CAUSE_PROCESS; waits->len > 0; dropped--) {
        g_autoptr(GPtrArray) sums = g_ptr_array_sized_new(waits->len);
        for (guint i = 0; i < waits->len; i++)
            g_ptr_array_add(sums, &g_array_index(waits, struct reef_sum, i));
        put_largest_first(sums, limit);
        g_autoptr(GHashTable) rest = reef_keyed_new(g_free);
        struct reef_recent recent = {0};
        for (guint i = 0; i < sums->len; i++) {
            const struct reef_sum *sum = sums->pdata[i];
            struct reef_sum coarser = {sum->key, sum->time_ns, 1, reef_part_of(sum)};
            coarser.key.part[dropped] = REEF_NONE;
            if (i < limit || dropped < REEF_WAIT_CAUSE_NAME)
                g_array_append_vals(rows, &(struct row){*sum, rank}, 1);
            else
                reef_sum_add(reef_recent_ensure(&recent, rest, coarser.key, sizeof coarser), &coarser);
        }
        reef_keyed_drain(rest, g_array_set_size(waits, 0));
    }
}

static void see_waits(void *context, uint32_t process, GArray *waits)
{
    const struct worker *worker = context;
    for (guint i = 0; i < waits->len; i++) {
        const struct reef_sum *sum = &g_array_index(waits, struct reef_sum, i);
        reef_add_part(worker->all, sum->key, reef_part_of(sum));
    }
    if (worker->rows)
        choose_rows(worker->story, waits, reef_process_at(worker->story->trace, process)->rank, worker->rows);
}

static void work(void *context, void *data, struct reef_reading *reading, uint32_t batch)
{
    (void)reading;
    struct pass *pass = context;
    struct worker *worker = data;
    struct reef_share processes;
    g_autofree struct reef_ledger *ledgers =
        reef_ledgers_of_batch(&pass->ledgers, worker->cache, batch, &processes);
    reef_divide_waits(pass->story, pass->namesakes, ledgers, processes.first, processes.end - processes.first,
                      &(struct reef_waits_visitor){worker, see_waits});
    if (g_hash_table_size(worker->all) > MOST_SUMS_A_THREAD)
        reef_wait_causes_take(pass->causes, worker->all);
}

static void gather(void *context, void *data, uint32_t batch)
{
    (void)batch;
    const struct pass *pass = context;
    GArray *rows = ((struct worker *)data)->rows;
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        add_row(pass, pass->table, &row->sum, (union reef_cell)REEF_N(row->rank));
    }
    g_array_set_size(rows, 0);
}

static void add_causes(struct pass *pass, unsigned threads, struct reef_table *table)
{
    g_autoptr(GHashTable) totals = reef_wait_causes_finish(g_steal_pointer(&pass->causes), threads);
    GHashTableIter each;
    g_hash_table_iter_init(&each, totals);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);)
        add_row(pass, table, sum, reef_ratio_cell(sum->largest.time_ns, sum->time_ns));
}

#define WAIT_COLUMNS(rank_key, rank_heading)                                                  \
    {"region", REEF_COLUMN_WORD, "in"}, {rank_key, REEF_COLUMN_NUMBER, rank_heading},         \
        {"cause", REEF_COLUMN_NAME, "cause"}, {"wait_ns", REEF_COLUMN_TIME, "waited"},        \
        {"where", REEF_COLUMN_NAME, "waited at"}, {"cause_function", REEF_COLUMN_NAME, NULL}, \
    {                                                                                         \
        "cause_where", REEF_COLUMN_NAME, NULL                                                 \
    }

void reef_report_waits(const struct reef_story *story, unsigned threads, bool by_rank,
                       struct reef_report *report)
{
    static const struct reef_column wait_columns[] = {{"kind", REEF_COLUMN_WORD, "kind"},
                                                      {"rank", REEF_COLUMN_NUMBER, "rank"},
                                                      WAIT_COLUMNS("cause_rank", "for rank")};
    static const struct reef_column cause_columns[] = {{"kind", REEF_COLUMN_WORD, "kind"},
                                                       {"most_share", REEF_COLUMN_SHARE, "its share"},
                                                       WAIT_COLUMNS("most_rank", "mostly rank")};
    struct reef_table *waits = reef_report_add(report, "waits", wait_columns, G_N_ELEMENTS(wait_columns));
    struct reef_table *causes =
        reef_report_add(report, "wait_causes", cause_columns, G_N_ELEMENTS(cause_columns));
    if (!story)
        return;
    const struct reef_trace *trace = story->trace;
    REEF_STAGE("Explaining the waits", REEF_PROGRESS_ITEMS, reef_processes_to_blame(story));
    struct pass pass = {story,
                        reef_ledgers_open(story, threads),
                        reef_region_namesakes(trace),
                        g_new0(char *, trace->sites->len),
                        by_rank ? waits : NULL,
                        reef_wait_causes_new(story->activities)};
    reef_for_each_task(trace, threads, pass.ledgers.batches,
                       &(struct reef_parallel_job){&pass, start_worker, end_worker, work,
                                                   .gather = by_rank ? gather : NULL});
    reef_ledgers_close(&pass.ledgers, threads);
    add_causes(&pass, threads, causes);
    reef_return_freed_memory();
    reef_table_gather(waits);
    reef_table_sort(waits, "wait_ns");
    reef_table_sort(causes, "wait_ns");
    for (guint i = 0; i < trace->sites->len; i++)
        g_free(pass.places[i]);
    g_free(pass.places);
    g_free(pass.namesakes);
}
