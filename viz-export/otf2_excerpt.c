#include "viz-export/otf2_excerpt.h"

#include "archive/definition.h"

// Those that an excerpt does not share with the whole.
#define OWN_ARRAYS(trace)                                                                          \
    &(trace)->processes, &(trace)->locations, &(trace)->nodes, &(trace)->devices, &(trace)->comms, \
        &(trace)->windows, &(trace)->files, &(trace)->counters

struct making {
    struct reef_excerpt *excerpt;
    const struct reef_trace *whole;
    struct reef_trace *part;
    uint32_t *nodes;
    uint32_t *devices;
};

static uint32_t *new_ids(guint count)
{
    return memset(g_new(uint32_t, count + 1), 0xff, (count + 1) * sizeof(uint32_t));
}

static GArray *new_like(GArray *whole)
{
    return g_array_new(FALSE, FALSE, g_array_get_element_size(whole));
}

// Copies a definition, and returns the copy.
static void *keep(GArray *part, GArray *whole, uint32_t *ids, uint32_t id)
{
    size_t size = g_array_get_element_size(whole);
    ids[id] = part->len;
    g_array_append_vals(part, whole->data + id * size, 1);
    return part->data + ids[id] * size;
}

static uint32_t kept_node(const struct making *making, uint32_t node)
{
    if (making->nodes[node] == REEF_NONE)
        keep(making->part->nodes, making->whole->nodes, making->nodes, node);
    return making->nodes[node];
}

static uint32_t kept_device(const struct making *making, uint32_t id)
{
    if (making->devices[id] == REEF_NONE) {
        struct reef_device *device = keep(making->part->devices, making->whole->devices, making->devices, id);
        device->node = kept_node(making, device->node);
    }
    return making->devices[id];
}

static uint32_t listed_rank(const struct reef_excerpt *excerpt, uint32_t rank)
{
    return excerpt->renumbers_ranks ? reef_view_position(excerpt->view, rank) : rank;
}

static void keep_process(const struct making *making, uint32_t id)
{
    struct reef_trace *part = making->part;
    struct reef_process *process =
        keep(part->processes, making->whole->processes, making->excerpt->processes, id);
    uint32_t first = part->locations->len;
    g_array_append_vals(part->locations, reef_location_at(making->whole, process->first_location),
                        process->location_count);
    process->first_location = first;
    process->rank = listed_rank(making->excerpt, process->rank);
    process->node = kept_node(making, process->node);
    for (uint32_t i = first; i < part->locations->len; i++) {
        struct reef_location *location = reef_location_at(part, i);
        location->process = part->ranked_processes;
        if (location->is_gpu)
            location->gpu.device = kept_device(making, location->gpu.device);
    }
    part->ranked_processes++;
}

static void keep_group(const struct making *making, const struct reef_group *whole)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(uint64_t[REEF_RANGE_NUMBERS]));
    uint64_t *last = NULL;
    for (uint32_t position = 0; position < whole->size; position++) {
        uint32_t rank = listed_rank(making->excerpt, reef_group_member(whole, position));
        if (rank == REEF_NONE)
            continue;
        if (!last || last[REEF_RANGE_FIRST] + last[REEF_RANGE_COUNT] != rank) {
            uint64_t range[REEF_RANGE_NUMBERS] = {[REEF_RANGE_FIRST] = rank, [REEF_RANGE_STRIDE] = 1};
            g_array_append_vals(ranges, range, 1);
            last = (uint64_t *)ranges->data + (ranges->len - 1) * REEF_RANGE_NUMBERS;
        }
        last[REEF_RANGE_COUNT]++;
    }
    struct reef_group *group =
        last ? reef_group_new((uint64_t *)ranges->data, ranges->len * REEF_RANGE_NUMBERS, making->part->ranks)
             : NULL;
    if (group) {
        group->id = making->excerpt->ids[REEF_REF_GROUP][whole->id] = making->part->groups->len;
        g_ptr_array_add(making->part->groups, group);
    }
}

// False if the communicator has that group, and the excerpt does not.
static bool move_group(const struct making *making, const struct reef_group **group)
{
    uint32_t id = *group ? making->excerpt->ids[REEF_REF_GROUP][(*group)->id] : REEF_NONE;
    if (id != REEF_NONE)
        *group = making->part->groups->pdata[id];
    return !*group || id != REEF_NONE;
}

static bool move_nccl_members(const struct making *making, struct reef_comm *comm)
{
    const GArray *whole = comm->nccl.processes;
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *positions = new_ids(whole->len);
    for (guint i = 0; i < whole->len; i++) {
        uint32_t process = making->excerpt->processes[g_array_index(whole, uint32_t, i)];
        if (process != REEF_NONE) {
            positions[i] = processes->len;
            g_array_append_val(processes, process);
        }
    }
    if (processes->len == 0)
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, comm->nccl.positions);
    comm->nccl.processes = g_steal_pointer(&processes);
    comm->nccl.positions = g_hash_table_new(NULL, NULL);
    for (void *rank, *position; g_hash_table_iter_next(&each, &rank, &position);)
        if (positions[GPOINTER_TO_UINT(position)] != REEF_NONE)
            g_hash_table_insert(comm->nccl.positions, rank,
                                GUINT_TO_POINTER(positions[GPOINTER_TO_UINT(position)]));
    return true;
}

static void keep_comms(const struct making *making)
{
    uint32_t *ids = making->excerpt->ids[REEF_REF_COMM];
    for (guint id = 0; id < making->whole->comms->len; id++) {
        struct reef_comm comm = *reef_comm_at(making->whole, id);
        if (comm.process != REEF_NONE &&
            (comm.process = making->excerpt->processes[comm.process]) == REEF_NONE)
            continue;
        if (!move_group(making, &comm.group) || !move_group(making, &comm.remote) ||
            (comm.kind == REEF_COMM_NCCL && !move_nccl_members(making, &comm)))
            continue;
        ids[id] = making->part->comms->len;
        g_array_append_val(making->part->comms, comm);
    }
    for (guint id = 0; id < making->part->comms->len; id++) {
        struct reef_comm *comm = reef_comm_at(making->part, id);
        comm->parent = comm->parent == REEF_NONE ? REEF_NONE : ids[comm->parent];
    }
}

static void keep_windows_and_files(const struct making *making)
{
    uint32_t *const *ids = making->excerpt->ids;
    for (guint id = 0; id < making->whole->windows->len; id++) {
        uint32_t comm = ids[REEF_REF_COMM][reef_window_at(making->whole, id)->comm];
        if (comm != REEF_NONE)
            ((struct reef_window *)keep(making->part->windows, making->whole->windows, ids[REEF_REF_WINDOW],
                                        id))
                ->comm = comm;
    }
    for (guint id = 0; id < making->whole->files->len; id++) {
        uint32_t comm = reef_file_at(making->whole, id)->comm;
        if (comm == REEF_NONE || (comm = ids[REEF_REF_COMM][comm]) != REEF_NONE)
            ((struct reef_file *)keep(making->part->files, making->whole->files, ids[REEF_REF_FILE], id))
                ->comm = comm;
    }
}

static void keep_counters(const struct making *making)
{
    const struct reef_excerpt *excerpt = making->excerpt;
    for (guint id = 0; id < making->whole->counters->len; id++) {
        const struct reef_counter *whole = reef_counter_at(making->whole, id);
        uint32_t location = reef_excerpt_location(excerpt, whole->location);
        if (location == REEF_NONE)
            continue;
        struct reef_counter *counter =
            keep(making->part->counters, making->whole->counters, excerpt->ids[REEF_REF_COUNTER], id);
        counter->location = location;
        counter->process = reef_location_at(making->part, location)->process;
        counter->device = whole->device == REEF_NONE ? REEF_NONE : kept_device(making, whole->device);
    }
}

static void narrow(struct reef_excerpt *excerpt)
{
    const struct reef_trace *whole = excerpt->whole;
    struct reef_trace *part = &excerpt->trace;
    excerpt->renumbers_ranks = whole->ranks - excerpt->view->ranks->len > REEF_MOST_EMPTY_RANKS;
    excerpt->processes = new_ids(whole->processes->len);
    excerpt->ids[REEF_REF_GROUP] = new_ids(whole->groups->len);
    excerpt->ids[REEF_REF_COMM] = new_ids(whole->comms->len);
    excerpt->ids[REEF_REF_WINDOW] = new_ids(whole->windows->len);
    excerpt->ids[REEF_REF_FILE] = new_ids(whole->files->len);
    excerpt->ids[REEF_REF_COUNTER] = new_ids(whole->counters->len);
    part->ranks = excerpt->renumbers_ranks ? excerpt->view->ranks->len : whole->ranks;
    part->ranked_processes = 0;
    part->groups = g_ptr_array_new_with_free_func(g_free);
    GArray **own[] = {OWN_ARRAYS(part)};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        *own[i] = new_like(*own[i]);

    g_autofree uint32_t *nodes = new_ids(whole->nodes->len);
    g_autofree uint32_t *devices = new_ids(whole->devices->len);
    struct making making = {excerpt, whole, part, nodes, devices};
    for (uint32_t id = 0; id < whole->ranked_processes; id++)
        if (reef_view_has_process(excerpt->view, whole, id))
            keep_process(&making, id);
    for (guint id = 0; id < whole->groups->len; id++)
        keep_group(&making, whole->groups->pdata[id]);
    keep_comms(&making);
    keep_windows_and_files(&making);
    keep_counters(&making);
}

struct reef_excerpt *reef_excerpt_new(const struct reef_trace *trace, const struct reef_view *view)
{
    struct reef_excerpt *excerpt = g_new(struct reef_excerpt, 1);
    *excerpt = (struct reef_excerpt){.trace = *trace, .whole = trace, .view = view};
    if (view->ranks)
        narrow(excerpt);
    return excerpt;
}

void reef_excerpt_free(struct reef_excerpt *excerpt)
{
    struct reef_trace *part = &excerpt->trace;
    if (excerpt->processes) {
        for (guint id = 0; id < part->comms->len; id++) {
            g_clear_pointer(&reef_comm_at(part, id)->nccl.processes, g_array_unref);
            g_clear_pointer(&reef_comm_at(part, id)->nccl.positions, g_hash_table_unref);
        }
        GArray **own[] = {OWN_ARRAYS(part)};
        for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
            g_array_unref(*own[i]);
        g_ptr_array_unref(part->groups);
    }
    for (int kind = 0; kind < REEF_REF_KINDS; kind++)
        g_free(excerpt->ids[kind]);
    g_free(excerpt->processes);
    g_free(excerpt);
}

uint32_t reef_excerpt_location(const struct reef_excerpt *excerpt, uint32_t location)
{
    if (!excerpt->processes)
        return location;
    uint32_t whole = reef_location_at(excerpt->whole, location)->process;
    if (excerpt->processes[whole] == REEF_NONE)
        return REEF_NONE;
    return reef_process_at(&excerpt->trace, excerpt->processes[whole])->first_location + location -
           reef_process_at(excerpt->whole, whole)->first_location;
}
