// The tables `ranks` and `threads`: where each process's time went.
#include "analyzer/summary.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct usage {
    uint64_t mpi_ns;
    uint64_t mpi_calls;
    uint64_t gpu_busy_ns;
};

struct ranks {
    const struct reef_trace *trace;
    struct usage usage;
    uint64_t gpu_work_under_way; // on all of the process's streams, so that overlap counts once
    uint64_t gpu_busy_since_ns;
    GArray *by_process;
};

static void *create(const struct reef_trace *trace)
{
    struct ranks *ranks = g_new(struct ranks, 1);
    *ranks = (struct ranks){.trace = trace, .by_process = g_array_new(FALSE, FALSE, sizeof(struct usage))};
    return ranks;
}

static void destroy(void *state)
{
    g_array_unref(((struct ranks *)state)->by_process);
    g_free(state);
}

static void see_stream(void *state, const struct reef_location_reader *reader, const struct reef_event *event)
{
    (void)reader;
    struct ranks *ranks = state;
    bool ends = reef_ends_gpu_work(event);
    if (!ends && ranks->gpu_work_under_way++ == 0)
        ranks->gpu_busy_since_ns = event->time;
    else if (ends && ranks->gpu_work_under_way > 0 && --ranks->gpu_work_under_way == 0)
        ranks->usage.gpu_busy_ns += event->time - ranks->gpu_busy_since_ns;
}

REEF_INLINE_ACROSS void reef_ranks_see_leave(void *state, const struct reef_location_reader *reader,
                                             const struct reef_event *event)
{
    struct usage *usage = &((struct ranks *)state)->usage;
    if (event->family != REEF_FAMILY_MPI)
        return;
    usage->mpi_ns += reader->left->inclusive_ns;
    usage->mpi_calls += reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    REEF_CARRY(carrier, &((struct ranks *)data)->usage);
}

static void merge(void *total, void *state, uint32_t process)
{
    (void)process;
    struct ranks *ranks = state;
    g_array_append_val(((struct ranks *)total)->by_process, ranks->usage);
    ranks->usage = (struct usage){0};
    ranks->gpu_work_under_way = 0;
}

// What can be known of the cost: the pauses to compress and write, and two clock reads for each call.
static uint64_t tracing_ns(const struct reef_trace *trace, const struct reef_process *process, uint64_t calls)
{
    uint64_t reading_ticks = 2 * calls * process->clock_reads_ticks / REEF_TIMED_CLOCK_READS;
    return reef_clock_duration(reef_node_at(trace, process->node)->clock,
                               process->status.tracing_ticks + reading_ticks);
}

static const union reef_cell unknown = REEF_N(REEF_NULL);

// An OTF2 archive has 0 for what it does not record.
static union reef_cell if_recorded(const struct reef_trace *trace, uint64_t value)
{
    return (union reef_cell)REEF_N(trace->plain && value == 0 ? REEF_NULL : value);
}

static bool has_status(const struct reef_trace *trace, const struct reef_process *process)
{
    if (trace->plain && process->ending == REEF_ENDED_WELL)
        return process->status.stages & REEF_STAGE_EXITED;
    return process->ending <= REEF_ENDED_BY_SIGNAL;
}

static void report(void *state, struct reef_findings *findings)
{
    static const char *const endings[] = {
        [REEF_ENDED_WELL] = "exit",        [REEF_ENDED_WITHOUT_FINALIZE] = "no_finalize",
        [REEF_ENDED_BY_ABORT] = "aborted", [REEF_ENDED_BY_SIGNAL] = "signal",
        [REEF_ENDED_BY_EXEC] = "exec",     [REEF_ENDED_UNSEEN] = "killed",
        [REEF_STILL_RUNNING] = "running",
    };
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},
        {"host", REEF_COLUMN_WORD, "host"},
        {"duration_ns", REEF_COLUMN_TIME, "run time"},
        {"cpu_ns", REEF_COLUMN_TIME, "CPU time"},
        {"mpi_ns", REEF_COLUMN_TIME, "in MPI"},
        {"gpu_busy_ns", REEF_COLUMN_TIME, "GPU busy"},
        {"peak_rss", REEF_COLUMN_BYTES, "peak memory"},
        {"tracing_ns", REEF_COLUMN_TIME, NULL},
        {"pid", REEF_COLUMN_NUMBER, NULL},
        {"ending", REEF_COLUMN_WORD, "ending"},
        {"status", REEF_COLUMN_NUMBER, "status"},
        {"program", REEF_COLUMN_NAME, "program"},
    };
    const struct ranks *ranks = state;
    const struct reef_trace *trace = ranks->trace;
    const struct reef_view *view = reef_view_of(trace);
    bool is_whole_time = !reef_view_has_window(view);
    struct reef_table *table = reef_report_add(findings->report, "ranks", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        const struct usage *usage = &g_array_index(ranks->by_process, struct usage, i);
        if (!reef_view_has_rank(view, process->rank))
            continue;
        uint64_t cost_ns = tracing_ns(trace, process, usage->mpi_calls);
        findings->tracing_ns += cost_ns;
        REEF_ADD_ROW(table, REEF_RANK_CELL(process->rank), REEF_T(reef_node_at(trace, process->node)->host),
                     REEF_N(reef_time_in_view(view, process->begin_ns, process->end_ns)),
                     is_whole_time ? if_recorded(trace, process->status.cpu_ns) : unknown,
                     REEF_N(usage->mpi_ns), REEF_N(usage->gpu_busy_ns),
                     if_recorded(trace, process->status.peak_rss),
                     is_whole_time ? if_recorded(trace, cost_ns) : unknown, if_recorded(trace, process->pid),
                     REEF_T(endings[process->ending]),
                     REEF_N(has_status(trace, process) ? process->status.exit_status : REEF_NULL),
                     REEF_T(reef_string_at(trace, g_array_index(process->command, uint32_t, 0))));
    }
}

const struct reef_summary reef_ranks_summary = {
    .stream_records =
        (const uint8_t[]){REEF_ENTER, REEF_LEAVE, REEF_RMA_PUT, REEF_RMA_GET, REEF_RMA_COMPLETE_BLOCKING, 0},
    .create = create,
    .destroy = destroy,
    .see = see_stream,
    .carry = carry,
    .merge = merge,
    .report = report,
};

void reef_report_threads(struct reef_findings *findings, bool is_wanted)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},     {"pid", REEF_COLUMN_NUMBER, "pid"},
        {"thread", REEF_COLUMN_NUMBER, "thread"}, {"tid", REEF_COLUMN_NUMBER, "tid"},
        {"start_ns", REEF_COLUMN_TIME, "start"},  {"duration_ns", REEF_COLUMN_TIME, "lifetime"},
        {"cpu_ns", REEF_COLUMN_TIME, "CPU time"}, {"name", REEF_COLUMN_NAME, "name"},
    };
    const struct reef_trace *trace = findings->trace;
    struct reef_table *table = reef_report_add(findings->report, "threads", columns, G_N_ELEMENTS(columns));
    uint32_t number = 0;
    for (guint i = 0; is_wanted && i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        const struct reef_process *process = reef_process_at(trace, location->process);
        number = i == process->first_location ? 0 : number;
        if (location->kind != REEF_LOCATION_THREAD || !reef_view_has_rank(reef_view_of(trace), process->rank))
            continue;
        REEF_ADD_ROW(table, REEF_RANK_CELL(process->rank), if_recorded(trace, process->pid), REEF_N(number),
                     if_recorded(trace, location->thread_id), REEF_N(location->begin_ns),
                     REEF_N(location->end_ns - location->begin_ns),
                     REEF_N(location->has_ended ? location->cpu_ns : REEF_NULL),
                     REEF_T(location->name ? location->name : ""));
        number++;
    }
}
