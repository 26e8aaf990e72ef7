// The tables `parallel_regions` and `parallel_work`: how evenly OpenMP's threads share each parallel region.
#include "analyzer/summary.h"
#include "analyzer/teams.h"

struct tally {
    struct reef_key key; // region, and in `by_thread` the location before it
    uint64_t calls;
    uint64_t threads;
    uint64_t total_ns;
    uint64_t work_ns;
    uint64_t barrier_ns;
    uint64_t imbalance_ns;
};

struct parallel {
    struct reef_teams *teams;
    GHashTable *by_region;
    GHashTable *by_thread;
};

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    struct parallel *state = g_new(struct parallel, 1);
    *state = (struct parallel){reef_teams_new(), reef_keyed_new(g_free), reef_keyed_new(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct parallel *state = data;
    reef_teams_free(state->teams);
    g_hash_table_unref(state->by_region);
    g_hash_table_unref(state->by_thread);
    g_free(state);
}

static void add(GHashTable *tallies, const struct tally *more)
{
    struct tally *tally = reef_keyed_ensure(tallies, more->key, sizeof *tally);
    tally->calls += more->calls;
    tally->threads = MAX(tally->threads, more->threads);
    tally->total_ns += more->total_ns;
    tally->work_ns += more->work_ns;
    tally->barrier_ns += more->barrier_ns;
    tally->imbalance_ns += more->imbalance_ns;
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct parallel *state = data;
    struct reef_finished_team team;
    if (!reef_teams_see(state->teams, reader, event, &team))
        return;
    struct tally run = {REEF_KEY(team.region), 1, team.size, team.ended_ns - team.began_ns, 0, 0, 0};
    uint64_t most_ns = 0;
    for (guint i = 0; i < team.size; i++) {
        const struct reef_team_member *member = team.members[i];
        uint64_t barrier_ns = team.ended_ns - member->joined_ns - member->work_ns;
        add(state->by_thread, &(struct tally){.key = REEF_KEY(member->location, team.region),
                                              .calls = 1,
                                              .work_ns = member->work_ns,
                                              .barrier_ns = barrier_ns});
        run.work_ns += member->work_ns;
        run.barrier_ns += barrier_ns;
        most_ns = MAX(most_ns, member->work_ns);
    }
    run.imbalance_ns = most_ns - run.work_ns / MAX(team.size, 1);
    add(state->by_region, &run);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct parallel *state = data;
    reef_carry_keyed(carrier, state->by_region, sizeof(struct tally), NULL);
    reef_carry_keyed(carrier, state->by_thread, sizeof(struct tally), NULL);
}

static void merge(void *total_data, void *data, uint32_t process)
{
    (void)process;
    struct parallel *total = total_data;
    struct parallel *state = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->by_region);
    for (void *tally; g_hash_table_iter_next(&each, &tally, NULL);)
        add(total->by_region, tally);
    g_hash_table_remove_all(state->by_region);
    reef_keyed_move(total->by_thread, state->by_thread);
    reef_teams_clear(state->teams);
}

static void report_regions(const struct parallel *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_NAME, "name"},
        {"calls", REEF_COLUMN_COUNT, "calls"},
        {"threads", REEF_COLUMN_COUNT, "threads"},
        {"total_ns", REEF_COLUMN_TIME, "total"},
        {"work_ns", REEF_COLUMN_TIME, "work"},
        {"barrier_ns", REEF_COLUMN_TIME, "at barriers"},
        {"imbalance_ns", REEF_COLUMN_TIME, "imbalance"},
        {"module", REEF_COLUMN_WORD, NULL},
        {"offset", REEF_COLUMN_ADDRESS, NULL},
    };
    struct reef_table *table =
        reef_report_add(findings->report, "parallel_regions", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state->by_region);
    for (guint i = 0; i < all->len; i++) {
        const struct tally *tally = all->pdata[i];
        const struct reef_region *region = reef_region_at(findings->trace, tally->key.part[0]);
        REEF_ADD_ROW(table, REEF_T(region->name), REEF_N(tally->calls), REEF_N(tally->threads),
                     REEF_N(tally->total_ns), REEF_N(tally->work_ns), REEF_N(tally->barrier_ns),
                     REEF_N(tally->imbalance_ns), REEF_T(region->file),
                     REEF_N(region->code.address ? region->code.offset : REEF_NULL));
    }
    reef_table_sort(table, "total_ns");
}

static void report_threads(const struct parallel *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},  {"tid", REEF_COLUMN_NUMBER, "tid"},
        {"name", REEF_COLUMN_NAME, "name"},    {"calls", REEF_COLUMN_COUNT, "calls"},
        {"work_ns", REEF_COLUMN_TIME, "work"}, {"barrier_ns", REEF_COLUMN_TIME, "at barriers"},
    };
    const struct reef_trace *trace = findings->trace;
    struct reef_table *table =
        reef_report_add(findings->report, "parallel_work", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state->by_thread);
    for (guint i = 0; i < all->len; i++) {
        const struct tally *tally = all->pdata[i];
        const struct reef_location *location = reef_location_at(trace, tally->key.part[0]);
        REEF_ADD_ROW(table, REEF_RANK_CELL(reef_process_at(trace, location->process)->rank),
                     REEF_N(location->thread_id), REEF_T(reef_region_at(trace, tally->key.part[1])->name),
                     REEF_N(tally->calls), REEF_N(tally->work_ns), REEF_N(tally->barrier_ns));
    }
}

static void report(void *state, struct reef_findings *findings)
{
    report_regions(state, findings);
    report_threads(state, findings);
}

const struct reef_summary reef_parallel_regions_summary = {
    .needed_for = REEF_NEED_TEAMS,
    .records = (const uint8_t[]){REEF_ENTER, REEF_LEAVE, 0},
    .families = 1 << REEF_FAMILY_OPENMP,
    .create = create,
    .destroy = destroy,
    .see = see,
    .carry = carry,
    .merge = merge,
    .report = report,
};
