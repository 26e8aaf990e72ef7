#include "analyzer/gpu_use.h"

#include "analyzer/spans.h"

enum activity { KERNEL, COPY, MEMSET, MPI, ACTIVITIES };
enum { WORK = 1 << KERNEL | 1 << COPY | 1 << MEMSET };

struct device {
    uint32_t processes;
    uint64_t begin_ns; // of the first of those
    uint64_t end_ns;
    uint64_t first_work_ns;
    uint64_t last_work_ns;
    uint64_t now_ns;
    uint32_t under_way[ACTIVITIES];
    unsigned state; // a bit for each activity under way
    uint64_t state_ns[1 << ACTIVITIES];
};

struct reef_gpu_use {
    const struct reef_trace *trace;
    struct device *devices;
    GSList **used; // by process, its devices
};

struct reef_gpu_use *reef_gpu_use_new(const struct reef_trace *trace)
{
    struct reef_gpu_use *use = g_new(struct reef_gpu_use, 1);
    *use = (struct reef_gpu_use){trace, g_new0(struct device, trace->devices->len),
                                 g_new0(GSList *, trace->processes->len)};
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        if (location->kind != REEF_LOCATION_STREAM)
            continue;
        const struct reef_process *process = reef_process_at(trace, location->process);
        struct device *device = &use->devices[location->gpu.device];
        if (g_slist_find(use->used[location->process], device))
            continue;
        use->used[location->process] = g_slist_prepend(use->used[location->process], device);
        device->begin_ns = device->processes++ ? MIN(device->begin_ns, process->begin_ns) : process->begin_ns;
        device->end_ns = MAX(device->end_ns, process->end_ns);
        device->first_work_ns = UINT64_MAX;
    }
    return use;
}

static void change(struct device *device, enum activity activity, bool begins, uint64_t time)
{
    time = MAX(time, device->now_ns);
    device->state_ns[device->state] += time - device->now_ns;
    device->now_ns = time;
    if (begins)
        device->under_way[activity]++;
    else if (device->under_way[activity] > 0)
        device->under_way[activity]--;
    device->state = (device->state & ~(1U << activity)) | (unsigned)(device->under_way[activity] > 0)
                                                              << activity;
    if (activity != MPI) {
        device->first_work_ns = MIN(device->first_work_ns, time);
        device->last_work_ns = time;
    }
}

// Starting and ending MPI is no communication that a kernel could hide.
static bool communicates(const struct reef_location_reader *reader, const struct reef_event *event)
{
    const struct reef_region *region = reef_region_at(reader->trace, event->field[REEF_REGION_FIELD]);
    return region->family == REEF_FAMILY_MPI && !g_str_has_prefix(region->name, "MPI_Init") &&
           strcmp(region->name, "MPI_Finalize") != 0;
}

void reef_gpu_use_see(struct reef_gpu_use *use, const struct reef_location_reader *reader,
                      const struct reef_event *event)
{
    const struct reef_location *location = reader->location;
    bool is_region = event->type == REEF_ENTER || event->type == REEF_LEAVE;
    bool begins = event->type != REEF_LEAVE && event->type != REEF_RMA_COMPLETE_BLOCKING;
    if (location->kind == REEF_LOCATION_STREAM) {
        enum activity activity = !is_region                                            ? COPY
                                 : reef_family_of(reader, event) == REEF_FAMILY_MEMSET ? MEMSET
                                                                                       : KERNEL;
        change(&use->devices[location->gpu.device], activity, begins, event->time);
    } else if (is_region && use->used[location->process] && communicates(reader, event)) {
        for (const GSList *each = use->used[location->process]; each; each = each->next)
            change(each->data, MPI, begins, event->time);
    }
}

// The time with all activities of `all` under way, and at least one of `any`.
static uint64_t time_with(const struct device *device, unsigned all, unsigned any)
{
    uint64_t sum = 0;
    for (unsigned state = 0; state < G_N_ELEMENTS(device->state_ns); state++)
        sum += (state & all) == all && (state & any) ? device->state_ns[state] : 0;
    return sum;
}

void reef_gpu_use_finish(struct reef_gpu_use *use, struct reef_report *report)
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
        const struct device *device = &use->devices[i];
        uint64_t busy_ns = time_with(device, 0, WORK);
        uint64_t working_ns = device->last_work_ns - MIN(device->first_work_ns, device->last_work_ns);
        if (device->processes > 0)
            REEF_ADD_ROW(
                table, REEF_T(reef_node_at(trace, known->node)->host), REEF_N(known->number),
                REEF_T(known->name), REEF_T(known->uuid), REEF_N(device->processes), REEF_N(busy_ns),
                REEF_N(MAX(device->end_ns - device->begin_ns, busy_ns) - busy_ns),
                REEF_N(MAX(working_ns, busy_ns) - busy_ns), REEF_N(time_with(device, 0, 1 << KERNEL)),
                REEF_N(time_with(device, 0, 1 << COPY)), REEF_N(time_with(device, 1 << KERNEL, 1 << COPY)),
                REEF_N(time_with(device, 0, 1 << MPI)), REEF_N(time_with(device, 1 << KERNEL, 1 << MPI)));
    }
    reef_table_sort(table, "idle_ns");
    for (guint i = 0; i < trace->processes->len; i++)
        g_slist_free(use->used[i]);
    g_free(use->used);
    g_free(use->devices);
    g_free(use);
}
