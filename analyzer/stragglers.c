// The table `stragglers`: the nodes and GPUs that are slower than their like on the same work.
#include "analyzer/geometry.h"
#include "analyzer/histogram.h"
#include "analyzer/lists.h"
#include "analyzer/outliers.h"
#include "analyzer/summary.h"
#include "archive/frame.h"
#include "archive/recent.h"

// A process's longest kernels say enough, and keep the memory in proportion to the ranks.
enum { MOST_KERNELS = 16, LEAST_LAUNCHES = 3, NEGLIGIBLE_PARTS = 100 };
enum { NODES, GPUS, KINDS };

enum use { COMPUTING, WAITING, MPI_POLL, MPI_CALL, WAITING_KERNEL };

struct launches {
    struct reef_key key; // work, device
    struct reef_histogram times;
};

// Of the main thread.
struct calls {
    uint64_t sum; // of the hashes of its MPI calls
    uint64_t last_left_ns;
    uint64_t outside_ns;
    uint64_t outside_until_mpi_ns; // up to the start of the last MPI call
    bool has_gaps;
};

struct stragglers {
    const struct reef_trace *trace;
    struct region {
        enum use use;
        uint64_t hash;
    } * regions;
    bool compares_nodes;
    struct calls calls;
    GHashTable *launches;
    struct reef_recent recent;
    GArray *timings[KINDS];
};

static uint64_t mix(uint64_t first, uint64_t second)
{
    const uint64_t parts[] = {first, second};
    return reef_hash(parts, sizeof parts);
}

static enum use use_of(const struct reef_region *region)
{
    const char *name = region->name;
    switch (region->family) {
    case REEF_FAMILY_MPI:
        // How often these are called depends on timing.
        return strstr(name, "Test") || strstr(name, "probe") || strstr(name, "some") ||
                       strstr(name, "_status")
                   ? MPI_POLL
                   : MPI_CALL;
    case REEF_FAMILY_CUDA_CALL:
    case REEF_FAMILY_NCCL:
    case REEF_FAMILY_IO:
        return WAITING;
    case REEF_FAMILY_KERNEL:
        // NCCL's kernels wait for their peers, and so take longest on the fastest GPU.
        return g_str_has_prefix(name, "nccl") ? WAITING_KERNEL : COMPUTING;
    default:
        return COMPUTING;
    }
}

static void free_launches(void *data)
{
    reef_histogram_clear(&((struct launches *)data)->times);
    g_free(data);
}

static void *create(const struct reef_trace *trace)
{
    struct stragglers *state = g_new0(struct stragglers, 1);
    state->trace = trace;
    state->compares_nodes = trace->nodes->len > 1;
    state->regions = g_new(struct region, trace->regions->len);
    for (guint id = 0; id < trace->regions->len; id++) {
        const struct reef_region *region = reef_region_at(trace, id);
        state->regions[id] = (struct region){use_of(region), reef_hash(region->name, strlen(region->name))};
    }
    state->launches = reef_keyed_new(free_launches);
    for (int kind = 0; kind < KINDS; kind++)
        state->timings[kind] = g_array_new(FALSE, FALSE, sizeof(struct reef_timing));
    return state;
}

static void destroy(void *data)
{
    struct stragglers *state = data;
    for (int kind = 0; kind < KINDS; kind++)
        g_array_unref(state->timings[kind]);
    g_hash_table_unref(state->launches);
    g_free(state->regions);
    g_free(state);
}

REEF_INLINE_ACROSS void reef_stragglers_see_leave(void *state, const struct reef_location_reader *reader,
                                                  const struct reef_event *event)
{
    if (!((struct stragglers *)state)->compares_nodes)
        return;
    const struct region *regions = ((struct stragglers *)state)->regions;
    struct calls *calls = &((struct stragglers *)state)->calls;
    const struct reef_open_region *left = reader->left;
    const struct region *region = &regions[left->region];
    if (reader->place != 0 || region->use == COMPUTING ||
        (reader->depth > 0 && regions[left[-1].region].use != COMPUTING))
        return;
    if (calls->sum != 0)
        calls->outside_ns += left->entered_ns - MIN(calls->last_left_ns, left->entered_ns);
    calls->last_left_ns = event->time;
    calls->has_gaps = reader->gaps > 0;
    if (region->use == MPI_CALL) {
        calls->sum += region->hash;
        calls->outside_until_mpi_ns = calls->outside_ns;
    }
}

static void see_span(void *data, const struct reef_location_reader *reader, const struct reef_span *span)
{
    struct stragglers *state = data;
    if (state->trace->devices->len < 2)
        return;
    const struct region *kernel = &state->regions[span->first.field[REEF_REGION_FIELD]];
    if (kernel->use == WAITING_KERNEL)
        return;
    struct reef_geometry geometry = reef_geometry_of(&span->first, reader->location->gpu.device);
    struct reef_key shape = reef_geometry_key(&geometry, 0);
    uint64_t work = kernel->hash + reef_hash(&shape, sizeof shape);
    struct launches *launches = reef_recent_ensure(
        &state->recent, state->launches, REEF_KEY(REEF_WIDE(work), geometry.device), sizeof *launches);
    reef_histogram_add(&launches->times, span->length_ns);
}

static int longest_first(const void *left, const void *right)
{
    const struct launches *a = left;
    const struct launches *b = right;
    int order = reef_compare(b->times.sum, a->times.sum);
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

static void carry_times(struct reef_carrier *carrier, void *launches)
{
    reef_histogram_carry(carrier, &((struct launches *)launches)->times);
}

static void finish(void *data)
{
    ((struct stragglers *)data)->recent = (struct reef_recent){0};
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct stragglers *state = data;
    REEF_CARRY(carrier, &state->calls);
    reef_carry_keyed(carrier, state->launches, sizeof(struct launches), carry_times);
}

static void merge(void *total_data, void *data, uint32_t index)
{
    struct stragglers *totals = total_data;
    struct stragglers *state = data;
    const struct reef_process *process = reef_process_at(state->trace, index);
    // Calls that were not recorded would count as computing.
    if (process->rank != REEF_NONE && state->calls.outside_until_mpi_ns > 0 && !state->calls.has_gaps &&
        !(process->loss_effects & REEF_LOSS_HOLES)) {
        struct reef_timing timing = {state->calls.sum, process->node, state->calls.outside_until_mpi_ns,
                                     .times = 1};
        g_array_append_val(totals->timings[NODES], timing);
    }
    g_autoptr(GList) kernels = g_list_sort(g_hash_table_get_values(state->launches), longest_first);
    const GList *each = kernels;
    for (int i = 0; each && i < MOST_KERNELS; i++, each = each->next) {
        const struct launches *launches = each->data;
        uint32_t device = launches->key.part[2];
        const char *model = reef_device_at(state->trace, device)->name;
        struct reef_timing timing = {mix(reef_hash(launches->key.part, sizeof(uint64_t)), g_str_hash(model)),
                                     device, reef_histogram_quantile(&launches->times, 50),
                                     .times = launches->times.count};
        if (timing.times >= LEAST_LAUNCHES)
            g_array_append_val(totals->timings[GPUS], timing);
    }
}

static void reset(void *data)
{
    struct stragglers *state = data;
    g_hash_table_remove_all(state->launches);
    state->calls = (struct calls){0};
}

static void add_user(GPtrArray *users, uint32_t unit, uint32_t rank)
{
    GArray *ranks = users->pdata[unit];
    if (rank != REEF_NONE && (ranks->len == 0 || g_array_index(ranks, uint32_t, ranks->len - 1) != rank))
        g_array_append_val(ranks, rank);
}

// The ranks of each node or device.
static GPtrArray *list_users(const struct reef_trace *trace, int kind)
{
    GPtrArray *users = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (users->len < (kind == NODES ? trace->nodes : trace->devices)->len)
        g_ptr_array_add(users, g_array_new(FALSE, FALSE, sizeof(uint32_t)));
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        const struct reef_process *process = reef_process_at(trace, location->process);
        if (kind == NODES || location->kind == REEF_LOCATION_STREAM)
            add_user(users, kind == NODES ? process->node : location->gpu.device, process->rank);
    }
    return users;
}

static void report_kind(const struct stragglers *state, int kind, struct reef_table *table)
{
    const struct reef_trace *trace = state->trace;
    g_autoptr(GPtrArray) users = list_users(trace, kind);
    // More ranks slow each other down.
    for (guint i = 0; i < state->timings[kind]->len; i++) {
        struct reef_timing *timing = &g_array_index(state->timings[kind], struct reef_timing, i);
        timing->work = mix(timing->work, ((GArray *)users->pdata[timing->unit])->len);
    }
    g_autoptr(GArray) outliers = reef_find_outliers(state->timings[kind]);
    for (guint i = 0; i < outliers->len; i++) {
        const struct reef_outlier *slow = &g_array_index(outliers, struct reef_outlier, i);
        const struct reef_device *device = kind == GPUS ? reef_device_at(trace, slow->unit) : NULL;
        uint64_t time_ns = slow->time_ns / (device ? 1 : slow->timings);
        uint64_t typical_ns = slow->typical_ns / (device ? 1 : slow->timings);
        if (time_ns - typical_ns <=
            reef_time_in_view(reef_view_of(trace), 0, trace->duration_ns) / NEGLIGIBLE_PARTS)
            continue;
        g_autofree char *ranks = reef_list_of_numbers(users->pdata[slow->unit]);
        REEF_ADD_ROW(table, REEF_T(device ? "gpu" : "node"),
                     REEF_T(reef_node_at(trace, device ? device->node : slow->unit)->host),
                     reef_device_cell(trace, device ? slow->unit : REEF_NONE), REEF_T(ranks), REEF_N(time_ns),
                     REEF_N(typical_ns), REEF_N(time_ns - typical_ns),
                     reef_ratio_cell(time_ns - typical_ns, typical_ns), REEF_N(slow->compared),
                     REEF_T(device ? device->uuid : ""));
    }
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"kind", REEF_COLUMN_WORD, ""},
        {"host", REEF_COLUMN_WORD, "host"},
        {"device", REEF_COLUMN_NUMBER, "GPU"},
        {"ranks", REEF_COLUMN_WORD, "ranks"},
        {"time_ns", REEF_COLUMN_TIME, "takes"},
        {"typical_ns", REEF_COLUMN_TIME, "typical"},
        {"excess_ns", REEF_COLUMN_TIME, "excess"},
        {"slowdown", REEF_COLUMN_GROWTH, ""},
        {"compared", REEF_COLUMN_COUNT, "among"},
        {"uuid", REEF_COLUMN_WORD, NULL},
    };
    struct reef_table *table =
        reef_report_add(findings->report, "stragglers", columns, G_N_ELEMENTS(columns));
    for (int kind = 0; kind < KINDS; kind++)
        report_kind(data, kind, table);
    reef_table_sort(table, "excess_ns");
}

const struct reef_summary reef_stragglers_summary = {
    .needed_for = REEF_NEED_STRAGGLERS,
    .span_kinds = 1 << REEF_SPAN_KERNEL,
    .create = create,
    .destroy = destroy,
    .see_span = see_span,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
