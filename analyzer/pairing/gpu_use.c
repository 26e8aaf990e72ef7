#include "analyzer/pairing/gpu_use.h"

enum { KERNEL = REEF_GPU_KERNEL, COPY = REEF_GPU_COPY, MPI = REEF_GPU_MPI };
enum { WORK = 1 << KERNEL | 1 << COPY | 1 << REEF_GPU_MEMSET };

// Starting and ending MPI is no communication that a kernel could hide.
static bool communicates(const struct reef_region *region)
{
    return region->family == REEF_FAMILY_MPI && !g_str_has_prefix(region->name, "MPI_Init") &&
           strcmp(region->name, "MPI_Finalize") != 0;
}

static uint64_t within_view(const struct reef_gpu_use *use, uint64_t time_ns)
{
    return CLAMP(time_ns, use->view->from_ns, use->view->until_ns);
}

static void add_user(struct reef_gpu_use *use, struct reef_device_use *device, uint32_t index)
{
    const struct reef_process *process = reef_process_at(use->trace, index);
    device->first_user = device->users++ ? device->first_user : index;
    device->first_work_ns = UINT64_MAX;
    if (!reef_view_has_rank(use->view, process->rank))
        return;
    uint64_t begin_ns = within_view(use, process->begin_ns);
    device->begin_ns = device->processes++ ? MIN(device->begin_ns, begin_ns) : begin_ns;
    device->end_ns = MAX(device->end_ns, within_view(use, process->end_ns));
}

struct reef_gpu_use *reef_gpu_use_new(const struct reef_trace *trace, const struct reef_view *view)
{
    struct reef_gpu_use *use = g_malloc0(sizeof *use + trace->devices->len * sizeof *use->devices);
    *use = (struct reef_gpu_use){trace, view, g_new(bool, trace->regions->len)};
    for (guint i = 0; i < trace->regions->len; i++)
        use->communicates[i] = communicates(reef_region_at(trace, i));
    g_autofree uint32_t *latest_users = g_new0(uint32_t, trace->devices->len);
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        if (location->kind != REEF_LOCATION_STREAM)
            continue;
        struct reef_device_use *device = &use->devices[location->gpu.device];
        if (device->users == 0 || latest_users[location->gpu.device] != location->process)
            add_user(use, device, location->process);
        latest_users[location->gpu.device] = location->process;
    }
    return use;
}

void reef_gpu_use_free(struct reef_gpu_use *use)
{
    g_free(use->communicates);
    g_free(use);
}

REEF_INLINE_ACROSS void reef_change_device(struct reef_gpu_use *use, uint32_t device_id,
                                           enum reef_gpu_activity activity, bool begins, uint64_t time_ns)
{
    struct reef_device_use *device = &use->devices[device_id];
    uint64_t before_ns = device->now_ns;
    uint64_t now_ns = device->now_ns = MAX(within_view(use, time_ns), before_ns);
    unsigned state = device->state;
    bool was_working = state & WORK && now_ns > before_ns;
    device->state_ns[state] += now_ns - before_ns;
    if (was_working || (activity != REEF_GPU_MPI && reef_view_has_time(use->view, time_ns))) {
        device->first_work_ns = MIN(device->first_work_ns, was_working ? before_ns : now_ns);
        device->last_work_ns = now_ns;
    }
    uint32_t *under_way = &device->under_way[activity];
    if (begins) {
        ++*under_way;
        device->state = state | 1U << activity;
    } else if (*under_way > 0 && --*under_way == 0) {
        device->state = state & ~(1U << activity);
    }
}

uint32_t reef_member_with_device(const struct reef_gpu_use *use, uint32_t device)
{
    return reef_owner_of(use->devices[device].first_user, use->trace->processes->len);
}

// The time with all activities of `all` under way, and at least one of `any`.
static uint64_t time_with(const struct reef_device_use *device, unsigned all, unsigned any)
{
    uint64_t sum = 0;
    for (unsigned state = 0; state < G_N_ELEMENTS(device->state_ns); state++)
        sum += (state & all) == all && (state & any) ? device->state_ns[state] : 0;
    return sum;
}

void reef_report_gpu_use(const struct reef_gpu_use *use, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"host", REEF_COLUMN_WORD, "host"},
        {"device", REEF_COLUMN_NUMBER, "GPU"},
        {"name", REEF_COLUMN_NAME, "name"},
        {"uuid", REEF_COLUMN_WORD, NULL},
        {"ranks", REEF_COLUMN_COUNT, "ranks"},
        {"busy_ns", REEF_COLUMN_TIME, "busy"},
        {"idle_ns", REEF_COLUMN_TIME, "idle"},
        {"gaps_ns", REEF_COLUMN_TIME, "in gaps"},
        {"kernel_ns", REEF_COLUMN_TIME, "kernels"},
        {"copy_ns", REEF_COLUMN_TIME, "copies"},
        {"copy_overlap_ns", REEF_COLUMN_TIME, "hidden"},
        {"mpi_ns", REEF_COLUMN_TIME, "MPI"},
        {"mpi_overlap_ns", REEF_COLUMN_TIME, "hidden"},
    };
    const struct reef_trace *trace = use->trace;
    struct reef_table *table = reef_report_add(report, "gpus", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < trace->devices->len; i++) {
        const struct reef_device *known = reef_device_at(trace, i);
        const struct reef_device_use *device = &use->devices[i];
        uint64_t busy_ns = time_with(device, 0, WORK);
        uint64_t working_ns = device->last_work_ns - MIN(device->first_work_ns, device->last_work_ns);
        if (device->processes > 0 && reef_member_with_device(use, i) == reef_crew_member())
            REEF_ADD_ROW(
                table, REEF_T(reef_node_at(trace, known->node)->host), REEF_N(known->number),
                REEF_T(known->name), REEF_T(known->uuid), REEF_N(device->processes), REEF_N(busy_ns),
                REEF_N(MAX(device->end_ns - device->begin_ns, busy_ns) - busy_ns),
                REEF_N(MAX(working_ns, busy_ns) - busy_ns), REEF_N(time_with(device, 0, 1 << KERNEL)),
                REEF_N(time_with(device, 0, 1 << COPY)), REEF_N(time_with(device, 1 << KERNEL, 1 << COPY)),
                REEF_N(time_with(device, 0, 1 << MPI)), REEF_N(time_with(device, 1 << KERNEL, 1 << MPI)));
    }
    reef_table_gather(table);
    reef_table_sort(table, "idle_ns");
}
