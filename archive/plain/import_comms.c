// Takes in groups, communicators, windows and files.
#include "archive/plain/import.h"

#include <otf2/OTF2_Definitions.h>

struct groups {
    struct reef_import *import;
    const struct reef_otf2_group *lists[UINT8_MAX + 1]; // of locations, by paradigm
};

// The trace's location at a position of a group, or REEF_NONE.
static uint32_t member_of(const struct groups *groups, const struct reef_otf2_group *group, uint32_t position)
{
    const struct reef_otf2_group *list = groups->lists[group->paradigm];
    uint64_t member = group->members[position];
    if (group->type != OTF2_GROUP_TYPE_COMM_GROUP)
        return reef_plain_find_location(groups->import->plain, member);
    return list && member < list->count
               ? reef_plain_find_location(groups->import->plain, list->members[member])
               : REEF_NONE;
}

static uint32_t rank_of(const struct groups *groups, const struct reef_otf2_group *group, uint32_t position)
{
    const struct reef_trace *trace = groups->import->trace;
    if (group == groups->lists[OTF2_PARADIGM_MPI])
        return position;
    if (group->paradigm == OTF2_PARADIGM_MPI && group->type == OTF2_GROUP_TYPE_COMM_GROUP)
        return (uint32_t)MIN(group->members[position], REEF_NONE);
    uint32_t location = member_of(groups, group, position);
    return location == REEF_NONE ? REEF_NONE
                                 : reef_process_at(trace, reef_location_at(trace, location)->process)->rank;
}

static bool is_of_ranks(const struct reef_otf2_group *group)
{
    switch (group->paradigm) {
    case OTF2_PARADIGM_MPI:
    case OTF2_PARADIGM_GASPI:
    case OTF2_PARADIGM_UPC:
    case OTF2_PARADIGM_SHMEM:
    case OTF2_PARADIGM_UNKNOWN:
        return true;
    default:
        return false;
    }
}

// NULL if one of its members is no rank.
static const struct reef_group *ranks_of(const struct groups *groups, const struct reef_otf2_group *group)
{
    g_autofree uint64_t *ranges = g_new(uint64_t, REEF_RANGE_NUMBERS * (group->count + 1ULL));
    size_t count = 0;
    for (uint32_t position = 0; position < group->count; position++)
        count = reef_ranges_add(ranges, count, rank_of(groups, group, position));
    return reef_loader_group(groups->import->loader, ranges, count);
}

static void import_groups(struct groups *groups)
{
    struct reef_import *import = groups->import;
    REEF_EACH_DEFINED (group, import->definitions, group) {
        bool is_list = group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
        const struct reef_otf2_group **list = &groups->lists[group->paradigm];
        import->duplicates +=
            (is_list && *list) || REEF_DEFINED(import->definitions, group, group->id) != group;
        if (is_list && (!*list || group->count > (*list)->count))
            *list = group;
    }
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (group, import->definitions, group) {
        const struct reef_group *ranks =
            group->type == OTF2_GROUP_TYPE_COMM_GROUP && is_of_ranks(group) ? ranks_of(groups, group) : NULL;
        reef_id_pairs_add(pairs, group->id, ranks ? ranks->id : REEF_IGNORED);
    }
    import->plain->ids[OTF2_MAPPING_GROUP] = reef_id_table_of(pairs);
}

static const struct reef_group *known_ranks(const struct groups *groups, const struct reef_otf2_group *group)
{
    uint32_t id = reef_id_table_find(&groups->import->plain->ids[OTF2_MAPPING_GROUP], group->id);
    return id < REEF_IGNORED ? groups->import->trace->groups->pdata[id] : ranks_of(groups, group);
}

static bool describe_ranks(const struct groups *groups, const struct reef_otf2_comm *defined,
                           const struct reef_otf2_group *group, struct reef_comm *comm)
{
    const struct reef_otf2_group *remote = REEF_DEFINED(groups->import->definitions, group, defined->remote);
    comm->kind = strcmp(comm->name, "MPI_COMM_WORLD") == 0 ? REEF_COMM_WORLD : REEF_COMM_MADE;
    comm->group = known_ranks(groups, group);
    comm->remote = remote ? known_ranks(groups, remote) : NULL;
    return comm->group && comm->group->size > 0 && (comm->remote || defined->remote == REEF_NONE);
}

static void describe_nccl(const struct reef_trace *trace, const GArray *locations, struct reef_comm *comm)
{
    comm->kind = REEF_COMM_NCCL;
    comm->nccl.size = locations->len;
    comm->nccl.processes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    comm->nccl.positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < locations->len; i++) {
        g_array_append_val(comm->nccl.processes,
                           reef_location_at(trace, g_array_index(locations, uint32_t, i))->process);
        g_hash_table_insert(comm->nccl.positions, GUINT_TO_POINTER(i), GUINT_TO_POINTER(i));
    }
}

// The communicators of threads and of GPUs lie within one process.
static bool describe_locations(const struct groups *groups, const struct reef_otf2_group *group,
                               struct reef_comm *comm, struct reef_plain_comm *extra)
{
    const struct reef_trace *trace = groups->import->trace;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool has_gpu = group->paradigm == OTF2_PARADIGM_CUDA;
    for (uint32_t position = 0; position < group->count; position++) {
        uint32_t location = member_of(groups, group, position);
        if (location == REEF_NONE)
            return false;
        has_gpu |= reef_location_at(trace, location)->is_gpu;
        g_array_append_val(locations, location);
    }
    if (strcmp(reef_otf2_text(groups->import->definitions, group->name), "NCCL_GROUP") == 0) {
        describe_nccl(trace, locations, comm);
        return true;
    }
    const struct reef_location *first =
        reef_location_at(trace, locations->len ? g_array_index(locations, uint32_t, 0) : 0);
    comm->kind = has_gpu ? REEF_COMM_GPU : REEF_COMM_THREADS;
    comm->process = first->process;
    extra->team = first->local_id * REEF_TEAM_LEVELS;
    extra->locations = has_gpu ? g_steal_pointer(&locations) : NULL;
    return true;
}

static bool import_comm(const struct groups *groups, const struct reef_otf2_comm *defined)
{
    struct reef_import *import = groups->import;
    const struct reef_otf2_group *group = REEF_DEFINED(import->definitions, group, defined->group);
    struct reef_comm comm = {.kind = REEF_COMM_SELF,
                             .name = reef_import_text(import, defined->name),
                             .parent = defined->parent,
                             .process = REEF_NONE};
    struct reef_plain_comm extra = {.team = REEF_NONE};
    if (!group || (group->type != OTF2_GROUP_TYPE_COMM_SELF &&
                   !(is_of_ranks(group) ? describe_ranks(groups, defined, group, &comm)
                                        : describe_locations(groups, group, &comm, &extra))))
        return false;
    extra.has_world_peers = comm.group && group->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
    import->plain->has_world_peers |= extra.has_world_peers;
    g_array_append_val(import->trace->comms, comm);
    g_array_append_val(import->plain->comms, extra);
    return true;
}

static void import_comms(const struct groups *groups)
{
    struct reef_import *import = groups->import;
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (comm, import->definitions, comm) {
        if (import_comm(groups, comm))
            reef_id_pairs_add(pairs, comm->id, import->trace->comms->len - 1);
        else
            import->unusable++;
    }
    import->plain->ids[OTF2_MAPPING_COMM] = reef_id_table_of(pairs);
    for (guint id = 0; id < import->trace->comms->len; id++) {
        struct reef_comm *comm = reef_comm_at(import->trace, id);
        uint32_t parent = reef_id_table_find(&import->plain->ids[OTF2_MAPPING_COMM], comm->parent);
        comm->parent = parent < id ? parent : REEF_NONE;
    }
}

static void import_windows(struct reef_import *import)
{
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (defined, import->definitions, window) {
        struct reef_window window = {
            reef_id_table_find(&import->plain->ids[OTF2_MAPPING_COMM], defined->comm)};
        import->unusable += window.comm == REEF_NONE;
        if (window.comm != REEF_NONE)
            reef_id_pairs_add(pairs, defined->id,
                              g_array_append_val(import->trace->windows, window)->len - 1);
    }
    import->plain->ids[OTF2_MAPPING_RMA_WIN] = reef_id_table_of(pairs);
}

// A handle with a parent does the work of that one, as POSIX does MPI-IO's, and must not count again.
static void import_files(struct reef_import *import)
{
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (handle, import->definitions, handle) {
        const struct reef_otf2_file *named = REEF_DEFINED(import->definitions, file, handle->file);
        struct reef_file file = {reef_id_table_find(&import->plain->ids[OTF2_MAPPING_COMM], handle->comm),
                                 reef_import_text(import, named ? named->name : handle->name)};
        reef_id_pairs_add(pairs, handle->id,
                          handle->parent == REEF_NONE
                              ? g_array_append_val(import->trace->files, file)->len - 1
                              : REEF_IGNORED);
    }
    import->plain->ids[OTF2_MAPPING_IO_HANDLE] = reef_id_table_of(pairs);
}

void reef_import_comms(struct reef_import *import)
{
    struct groups groups = {.import = import};
    import_groups(&groups);
    import_comms(&groups);
    import_windows(import);
    import_files(import);
}
