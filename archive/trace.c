#include "archive/input.h"
#include "archive/kept_names.h"
#include "archive/load.h"
#include "archive/plain/plain.h"
#include "archive/progress.h"
#include "archive/sampling.h"

static struct reef_trace *trace_new(void)
{
    struct reef_trace *trace = g_new0(struct reef_trace, 1);
    trace->strings = g_ptr_array_new();
    trace->groups = g_ptr_array_new_with_free_func(g_free);
    trace->modules = g_ptr_array_new_with_free_func(g_free);
    trace->regions = g_array_new(FALSE, TRUE, sizeof(struct reef_region));
    trace->comms = g_array_new(FALSE, TRUE, sizeof(struct reef_comm));
    trace->windows = g_array_new(FALSE, TRUE, sizeof(struct reef_window));
    trace->files = g_array_new(FALSE, TRUE, sizeof(struct reef_file));
    trace->nodes = g_array_new(FALSE, TRUE, sizeof(struct reef_node));
    trace->devices = g_array_new(FALSE, TRUE, sizeof(struct reef_device));
    trace->processes = g_array_new(FALSE, TRUE, sizeof(struct reef_process));
    trace->counters = g_array_new(FALSE, TRUE, sizeof(struct reef_counter));
    trace->sites = g_array_new(FALSE, TRUE, sizeof(struct reef_call_site));
    trace->stalls = g_array_new(FALSE, TRUE, sizeof(struct reef_stalls));
    trace->locations = g_array_new(FALSE, TRUE, sizeof(struct reef_location));
    trace->losses = g_array_new(FALSE, TRUE, sizeof(struct reef_loss));
    trace->kept_places = reef_keyed_new(g_free);
    trace->texts = g_string_chunk_new(4096);
    trace->failure = g_new0(struct reef_failure, 1);
    return trace;
}

void reef_process_clear(struct reef_process *process)
{
    reef_sampling_clear(&process->sampling);
    g_clear_pointer(&process->command, g_array_unref);
    g_clear_pointer(&process->setup, g_array_unref);
    g_clear_pointer(&process->unrecorded, g_array_unref);
    g_clear_pointer(&process->live_frames, g_ptr_array_unref);
    g_free(process->devices.ids);
}

void reef_trace_free(struct reef_trace *trace)
{
    if (!trace)
        return;
    for (guint i = 0; i < trace->nodes->len; i++)
        reef_clock_free(reef_node_at(trace, i)->clock);
    for (guint i = 0; i < trace->processes->len; i++)
        reef_process_clear(reef_process_at(trace, i));
    for (guint i = 0; i < trace->locations->len; i++)
        reef_frame_list_clear(&reef_location_at(trace, i)->frames);
    g_clear_pointer(&trace->frame_shelf.file, fclose);
    g_free(trace->failure->message);
    g_free(trace->failure);
    for (guint i = 0; i < trace->comms->len; i++) {
        g_clear_pointer(&reef_comm_at(trace, i)->nccl.processes, g_array_unref);
        g_clear_pointer(&reef_comm_at(trace, i)->nccl.positions, g_hash_table_unref);
    }
    GArray *arrays[] = {trace->regions, trace->comms,    trace->windows,   trace->files,
                        trace->nodes,   trace->devices,  trace->processes, trace->locations,
                        trace->losses,  trace->counters, trace->stalls,    trace->sites};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(trace->strings);
    g_ptr_array_unref(trace->groups);
    g_ptr_array_unref(trace->modules);
    g_hash_table_unref(trace->id_maps);
    g_clear_pointer(&trace->process_paths, g_ptr_array_unref);
    g_hash_table_unref(trace->kept_places);
    g_clear_pointer(&trace->plain, reef_plain_free);
    g_string_chunk_free(trace->texts);
    g_free(trace->path);
    g_free(trace);
}

// Also moves the origin back to the earliest of them.
static void note_starts(struct reef_trace *trace, GPtrArray *found)
{
    for (guint i = 0; i < found->len; i++) {
        struct reef_found_process *each = found->pdata[i];
        each->started_ns = reef_clock_ns(reef_node_at(trace, each->process.node)->clock, each->first_ticks);
        trace->origin_ns = MIN(trace->origin_ns, each->started_ns);
    }
}

static bool load(struct reef_loader *loader, const char *path, GError **error)
{
    struct reef_trace *trace = loader->trace;
    const GPtrArray *paths = trace->process_paths =
        reef_list_processes(path, loader->threads, &trace->path, error);
    if (!paths)
        return false;

    // One piece goes back to the system when it is freed. Many would leave holes among what stays.
    g_autofree struct reef_found_process *room = g_new(struct reef_found_process, paths->len);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)reef_found_process_clear);
    REEF_STAGE("Opening", REEF_PROGRESS_ITEMS, 3ULL * paths->len);
    if (!reef_survey_processes(loader, paths, room, found, error))
        return false;
    if (found->len == 0)
        return reef_fail(error, "%s: the trace holds no process that can be read", path);
    for (guint i = 0; i < trace->nodes->len; i++)
        reef_clock_fit(reef_node_at(trace, i)->clock);
    trace->origin_ns = UINT64_MAX;
    note_starts(trace, found);
    reef_assign_ranks(loader, found);
    reef_line_up(found, room, paths->len);

    if (!reef_index_frames(loader, found, error))
        return false;
    note_starts(trace, found);
    for (guint i = 0; i < trace->nodes->len; i++)
        reef_clock_set_origin(reef_node_at(trace, i)->clock, trace->origin_ns);
    if (!reef_unify_processes(loader, found, error))
        return false;
    reef_report_missing_ranks(loader);
    return reef_load_kept_names(loader, error);
}

static void add_lost_region(struct reef_trace *trace)
{
    trace->lost_region = trace->regions->len;
    struct reef_region lost = {.name = "(definition lost)", .symbol = "(definition lost)", .file = ""};
    g_array_append_val(trace->regions, lost);
}

struct reef_trace *reef_trace_open_with(const char *path, unsigned threads, GError **error)
{
    if (threads > 1)
        reef_make_room_for_descriptors();
    g_autofree char *anchor = reef_follow_anchor_link(path);
    struct reef_trace *trace = trace_new();
    struct reef_loader *loader = reef_loader_new(trace, threads);
    bool loaded = reef_is_otf2(anchor) ? reef_plain_load(loader, anchor, error) : load(loader, anchor, error);
    reef_loader_free(loader);
    add_lost_region(trace);
    if (!loaded || !reef_take_failure(trace->failure, error))
        g_clear_pointer(&trace, reef_trace_free);
    return trace;
}

static int compare_rank(const void *rank, const void *process)
{
    uint32_t wanted = *(const uint32_t *)rank;
    uint32_t seen = ((const struct reef_process *)process)->rank;
    return (wanted > seen) - (wanted < seen);
}

const struct reef_process *reef_process_of_rank(const struct reef_trace *trace, uint32_t rank)
{
    if (rank < trace->processes->len && reef_process_at(trace, rank)->rank == rank)
        return reef_process_at(trace, rank);
    return bsearch(&rank, trace->processes->data, trace->processes->len, sizeof(struct reef_process),
                   compare_rank);
}

uint32_t reef_process_index(const struct reef_trace *trace, uint32_t rank)
{
    if (rank < trace->ranks && trace->ranked_processes == trace->ranks)
        return rank;
    const struct reef_process *process = rank == REEF_NONE ? NULL : reef_process_of_rank(trace, rank);
    return process ? (uint32_t)(process - reef_process_at(trace, 0)) : REEF_NONE;
}

bool reef_spans_nodes(const struct reef_trace *trace)
{
    for (uint32_t i = 1; i < trace->ranked_processes; i++)
        if (reef_process_at(trace, i)->node != reef_process_at(trace, 0)->node)
            return true;
    return false;
}

static int compare_local_id(const void *id, const void *location)
{
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t seen = ((const struct reef_location *)location)->local_id;
    return (wanted > seen) - (wanted < seen);
}

uint32_t reef_location_index(const struct reef_trace *trace, const struct reef_process *process,
                             uint64_t local_id)
{
    const struct reef_location *first = reef_location_at(trace, process->first_location);
    const struct reef_location *match =
        bsearch(&local_id, first, process->location_count, sizeof *first, compare_local_id);
    return match ? (uint32_t)(match - first) : 0;
}

uint32_t reef_look_up_peer(const struct reef_comm *comm, uint32_t rank, uint64_t peer)
{
    if (!comm->group)
        return comm->kind == REEF_COMM_SELF && peer == 0 ? rank : REEF_NONE;
    bool across = comm->remote && reef_group_position(comm->group, rank) != REEF_NONE;
    return reef_group_member(across ? comm->remote : comm->group, peer);
}

uint32_t reef_comm_size(const struct reef_comm *comm)
{
    if (comm->kind == REEF_COMM_NCCL)
        return comm->nccl.size;
    return (comm->group ? comm->group->size : 1) + (comm->remote ? comm->remote->size : 0);
}

char *reef_comm_label(const struct reef_trace *trace, uint32_t comm)
{
    const char *name = reef_comm_at(trace, comm)->name;
    return name[0] ? g_strdup(name) : g_strdup_printf("Comm %u", comm);
}
