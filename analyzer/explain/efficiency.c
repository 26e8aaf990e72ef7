// The efficiencies of the POP model: for the run, over time, and for each step.
#include "analyzer/explain/tables.h"
#include "archive/parallel.h"

enum { RUN, WORK, FIRST_SLICE, SLICES = 20, FIRST_STEP = FIRST_SLICE + SLICES };

// What one rank did in a window of time, or all ranks together.
struct usage {
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t length_ns; // the longest
    uint64_t ranks;
    uint64_t outside_ns; // of MPI
    uint64_t most_outside_ns;
    uint32_t busiest_rank;
    uint64_t cuda_ns;
    uint64_t kernel_ns;
    uint64_t gpu_ranks;
};

struct pass {
    const struct reef_story *story;
    uint8_t *families; // by activity; of the call
    struct reef_stretch working;
    GArray *windows; // struct usage
    GMutex adding;
};

struct worker {
    struct reef_log_cache *cache;
    GArray *windows; // of the process in hand
    GArray *sums;
};

static struct usage *window_at(GArray *windows, guint index)
{
    return &g_array_index(windows, struct usage, index);
}

static void add_windows(GArray *windows, GArray *parts)
{
    g_array_set_size(windows, MAX(windows->len, parts->len));
    for (guint i = 0; i < parts->len; i++) {
        const struct usage *part = window_at(parts, i);
        struct usage *all = window_at(windows, i);
        if (all->ranks == 0 || part->most_outside_ns > all->most_outside_ns ||
            (part->most_outside_ns == all->most_outside_ns && part->busiest_rank < all->busiest_rank)) {
            all->most_outside_ns = part->most_outside_ns;
            all->busiest_rank = part->busiest_rank;
        }
        all->begin_ns = all->ranks ? MIN(all->begin_ns, part->begin_ns) : part->begin_ns;
        all->ranks += part->ranks;
        all->end_ns = MAX(all->end_ns, part->end_ns);
        all->length_ns = MAX(all->length_ns, part->length_ns);
        all->outside_ns += part->outside_ns;
        all->cuda_ns += part->cuda_ns;
        all->kernel_ns += part->kernel_ns;
        all->gpu_ranks += part->gpu_ranks;
    }
}

static void *start_worker(void *context)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){reef_story_cache_new(((struct pass *)context)->story),
                              g_array_new(FALSE, TRUE, sizeof(struct usage)),
                              g_array_new(FALSE, TRUE, sizeof(struct usage))};
    return worker;
}

static void end_worker(void *context, void *data)
{
    struct pass *pass = context;
    struct worker *worker = data;
    g_mutex_lock(&pass->adding);
    add_windows(pass->windows, worker->sums);
    g_mutex_unlock(&pass->adding);
    g_array_unref(worker->sums);
    reef_log_cache_free(worker->cache);
    g_array_unref(worker->windows);
    g_free(worker);
}

struct in_calls {
    uint64_t mpi_ns;
    uint64_t cuda_ns;
};

static void add_calls(const struct pass *pass, struct reef_log_cache *cache, uint32_t process,
                      uint64_t now_ns, uint64_t end_ns, struct in_calls *sums)
{
    struct reef_log_cursor trail =
        reef_log_seek(cache, &pass->story->trails[pass->story->processes[process].lead], now_ns);
    struct reef_log_rows rows = {0};
    for (; now_ns < end_ns && (rows.first != rows.end || (rows = reef_log_next_rows(&trail)).first);
         rows.first += rows.layout.row_size) {
        uint64_t length_ns = MIN(reef_log_number(&rows.layout, rows.first, REEF_TRAIL_END), end_ns) - now_ns;
        uint8_t family = pass->families[reef_log_number(&rows.layout, rows.first, REEF_TRAIL_ACTIVITY)];
        sums->mpi_ns += family == REEF_FAMILY_MPI ? length_ns : 0;
        sums->cuda_ns += family == REEF_FAMILY_CUDA_CALL ? length_ns : 0;
        now_ns += length_ns;
    }
}

static struct in_calls time_in_calls(const struct pass *pass, struct reef_log_cache *cache, uint32_t process,
                                     uint64_t begin_ns, uint64_t end_ns)
{
    uint64_t first[REEF_MILESTONE_WIDTH] = {end_ns};
    uint64_t last[REEF_MILESTONE_WIDTH] = {end_ns};
    struct reef_log_cursor milestones = reef_log_seek(cache, &pass->story->milestones[process], begin_ns);
    size_t count = 0;
    for (const uint64_t *each; (each = reef_log_next(&milestones)) && each[REEF_MILESTONE_TIME] <= end_ns;) {
        if (count++ == 0)
            memcpy(first, each, sizeof first);
        memcpy(last, each, sizeof last);
    }
    struct in_calls sums = {last[REEF_MILESTONE_MPI] - first[REEF_MILESTONE_MPI],
                            last[REEF_MILESTONE_CUDA] - first[REEF_MILESTONE_CUDA]};
    add_calls(pass, cache, process, begin_ns, first[REEF_MILESTONE_TIME], &sums);
    if (count > 0)
        add_calls(pass, cache, process, last[REEF_MILESTONE_TIME], end_ns, &sums);
    return sums;
}

static struct usage measure(const struct pass *pass, struct reef_log_cache *cache, uint32_t process,
                            uint64_t begin_ns, uint64_t end_ns)
{
    // The lead thread may be younger than its process.
    const struct reef_process *life = reef_process_at(pass->story->trace, process);
    uint64_t alive_ns = CLAMP(life->end_ns, begin_ns, end_ns) - CLAMP(life->begin_ns, begin_ns, end_ns);
    struct in_calls calls = time_in_calls(pass, cache, process, begin_ns, end_ns);
    return (struct usage){begin_ns,
                          end_ns,
                          end_ns - begin_ns,
                          1,
                          alive_ns - MIN(calls.mpi_ns, alive_ns),
                          .cuda_ns = calls.cuda_ns,
                          .kernel_ns = reef_kernel_time(pass->story, process, cache, begin_ns, end_ns),
                          .gpu_ranks = pass->story->processes[process].gpu.end_ns > 0};
}

static void work(void *context, void *data, struct reef_reading *reading, uint32_t process)
{
    const struct pass *pass = context;
    struct worker *worker = data;
    g_array_set_size(worker->windows, 0);
    if (process >= reading->trace->ranked_processes ||
        !reef_view_has_process(pass->story->view, reading->trace, process))
        return;
    g_array_set_size(worker->windows, FIRST_STEP);
    struct usage *run = window_at(worker->windows, RUN);
    struct reef_stretch span = pass->story->span;
    run->end_ns = span.begin_ns;
    for (guint i = FIRST_SLICE; i < FIRST_STEP; i++) {
        struct usage *slice = window_at(worker->windows, i);
        uint64_t end_ns = span.begin_ns + (uint64_t)((unsigned __int128)reef_length_of(span) *
                                                     (i + 1 - FIRST_SLICE) / SLICES);
        *slice = measure(pass, worker->cache, process, run->end_ns, end_ns);
        *run = (struct usage){span.begin_ns,
                              slice->end_ns,
                              slice->end_ns - span.begin_ns,
                              1,
                              run->outside_ns + slice->outside_ns,
                              .cuda_ns = run->cuda_ns + slice->cuda_ns,
                              .kernel_ns = run->kernel_ns + slice->kernel_ns,
                              .gpu_ranks = slice->gpu_ranks};
    }
    // The two ends are far shorter to read than what lies between them.
    struct reef_stretch working = pass->working;
    struct usage before = measure(pass, worker->cache, process, span.begin_ns, working.begin_ns);
    struct usage after = measure(pass, worker->cache, process, working.end_ns, run->end_ns);
    *window_at(worker->windows, WORK) =
        (struct usage){working.begin_ns,
                       working.end_ns,
                       working.end_ns - working.begin_ns,
                       1,
                       run->outside_ns - before.outside_ns - after.outside_ns,
                       .cuda_ns = run->cuda_ns - before.cuda_ns - after.cuda_ns,
                       .kernel_ns = run->kernel_ns - before.kernel_ns - after.kernel_ns,
                       .gpu_ranks = run->gpu_ranks};

    struct reef_log_cursor steps = reef_log_seek(worker->cache, &pass->story->steps[process], span.begin_ns);
    for (const uint64_t *step;
         (step = reef_log_next(&steps)) && step[REEF_STRETCH_END] <= pass->story->view->until_ns;) {
        struct usage usage =
            measure(pass, worker->cache, process, step[REEF_STRETCH_END] - step[REEF_STRETCH_LENGTH],
                    step[REEF_STRETCH_END]);
        g_array_append_val(worker->windows, usage);
    }
    for (guint i = 0; i < worker->windows->len; i++) {
        window_at(worker->windows, i)->most_outside_ns = window_at(worker->windows, i)->outside_ns;
        window_at(worker->windows, i)->busiest_rank = reef_process_at(reading->trace, process)->rank;
    }
    add_windows(worker->sums, worker->windows);
}

static void carry(struct reef_carrier *carrier, void *windows, uint32_t member)
{
    (void)member;
    g_autoptr(GArray) theirs = g_array_new(FALSE, FALSE, sizeof(struct usage));
    reef_carry_array(carrier, carrier->unpacks ? theirs : windows);
    add_windows(windows, theirs);
}

static void add_row(struct reef_table *table, union reef_cell label, const struct usage *all, bool uses_mpi)
{
    // Without MPI, the first three would only compare the ranks' lifetimes.
    uint64_t known = uses_mpi || all->ranks == 1;
    REEF_ADD_ROW(table, label, REEF_N(all->begin_ns), REEF_N(all->length_ns),
                 reef_ratio_cell(all->outside_ns, known * all->ranks * all->length_ns),
                 reef_ratio_cell(all->outside_ns, known * all->ranks * all->most_outside_ns),
                 reef_ratio_cell(all->most_outside_ns, known * all->length_ns),
                 reef_ratio_cell(all->outside_ns - all->cuda_ns, all->gpu_ranks ? all->outside_ns : 0),
                 reef_ratio_cell(all->kernel_ns, all->gpu_ranks * all->length_ns), REEF_N(all->busiest_rank));
}

#define EFFICIENCY_COLUMNS                                                                                \
    {"begin_ns", REEF_COLUMN_TIME, "from"}, {"duration_ns", REEF_COLUMN_TIME, "for"},                     \
        {"parallel", REEF_COLUMN_SHARE, "parallel"}, {"load_balance", REEF_COLUMN_SHARE, "load balance"}, \
        {"communication", REEF_COLUMN_SHARE, "communication"},                                            \
        {"gpu_offload", REEF_COLUMN_SHARE, "host free"}, {"gpu_busy", REEF_COLUMN_SHARE, "GPU busy"},     \
    {                                                                                                     \
        "busiest_rank", REEF_COLUMN_NUMBER, "busiest rank"                                                \
    }

static GArray *measure_all(const struct reef_story *story, unsigned threads)
{
    const struct reef_trace *trace = story->trace;
    g_autofree uint8_t *families = g_new0(uint8_t, reef_activity_count(story->activities));
    for (uint32_t i = 0; i < reef_activity_count(story->activities); i++) {
        const struct reef_activity_key *key = &reef_activity_at(story->activities, i)->key;
        families[i] = key->kind == REEF_ACTIVITY_CALL ? reef_region_at(trace, key->region)->family : 0;
    }
    struct reef_stretch working = reef_working_time(story);
    working.begin_ns = CLAMP(reef_gpu_time(story).begin_ns, working.begin_ns, working.end_ns);
    struct pass pass = {story, families, working, .windows = g_array_new(FALSE, TRUE, sizeof(struct usage))};
    g_mutex_init(&pass.adding);
    reef_for_each_process(trace, threads,
                          &(struct reef_parallel_job){&pass, start_worker, end_worker, .work = work});
    g_mutex_clear(&pass.adding);
    reef_carry_to_chief(carry, pass.windows);
    return pass.windows;
}

void reef_report_efficiency(const struct reef_story *story, unsigned threads, struct reef_report *report)
{
    static const struct reef_column columns[][9] = {
        {{"span", REEF_COLUMN_WORD, "span"}, EFFICIENCY_COLUMNS},
        {{"slice", REEF_COLUMN_NUMBER, "slice"}, EFFICIENCY_COLUMNS},
        {{"step", REEF_COLUMN_NUMBER, "step"}, EFFICIENCY_COLUMNS}};
    struct reef_table *whole = reef_report_add(report, "efficiency", columns[0], G_N_ELEMENTS(columns[0]));
    struct reef_table *slices =
        reef_report_add(report, "efficiency_over_time", columns[1], G_N_ELEMENTS(columns[1]));
    struct reef_table *steps = reef_report_add(report, "steps", columns[2], G_N_ELEMENTS(columns[2]));
    g_autoptr(GArray) windows = story ? measure_all(story, threads) : NULL;
    for (guint i = 0; windows && i < windows->len; i++) {
        if (i < FIRST_SLICE)
            add_row(whole, (union reef_cell)REEF_T(i == RUN ? "run" : "work"), window_at(windows, i),
                    story->trace->uses_mpi);
        else if (i < FIRST_STEP)
            add_row(slices, (union reef_cell)REEF_N(i - FIRST_SLICE), window_at(windows, i),
                    story->trace->uses_mpi);
        else
            add_row(steps, (union reef_cell)REEF_N(i - FIRST_STEP), window_at(windows, i),
                    story->trace->uses_mpi);
    }
}
