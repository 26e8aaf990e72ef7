// Each paradigm has one list of locations, and its groups are positions in that list.
#include "viz-export/otf2_writer.h"

enum { MPI_LOCATIONS_GROUP = 0, MPI_SELF_GROUP = 1 };

struct groups {
    struct reef_otf2_writer *writer;
    uint32_t next_id;
    GArray *members; // uint64_t, of the next group
};

static void add_member(struct groups *groups, uint64_t member)
{
    g_array_append_val(groups->members, member);
}

static uint32_t define_group(struct groups *groups, const char *name, OTF2_GroupType type,
                             OTF2_Paradigm paradigm)
{
    REEF_DEFINE(groups->writer, Group, groups->next_id, reef_otf2_string(groups->writer, name), type,
                paradigm, OTF2_GROUP_FLAG_NONE, groups->members->len,
                (const uint64_t *)groups->members->data);
    g_array_set_size(groups->members, 0);
    return groups->next_id++;
}

// Returns how many threads come before each location.
static uint32_t *define_location_lists(struct groups *groups)
{
    const struct reef_otf2_layout *layout = groups->writer->layout;
    const struct reef_trace *trace = layout->trace;
    if (trace->uses_mpi) {
        for (uint32_t rank = 0; rank < trace->ranks; rank++)
            add_member(groups, rank);
        define_group(groups, "", OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI);
        define_group(groups, "", OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI);
    }
    uint32_t *thread_positions = g_new0(uint32_t, trace->locations->len);
    if (layout->has_threads) {
        for (guint i = 0; i < trace->locations->len; i++) {
            thread_positions[i] = groups->members->len;
            if (reef_location_at(trace, i)->kind == REEF_LOCATION_THREAD)
                add_member(groups, reef_otf2_location(layout, i));
        }
        define_group(groups, "", OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD);
    }
    if (layout->has_gpus) {
        for (guint i = 0; i < trace->locations->len; i++)
            add_member(groups, reef_otf2_location(layout, i));
        define_group(groups, "", OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_CUDA);
    }
    return thread_positions;
}

// OTF2 has no paradigm for NCCL. Its communicators are CUDA's, over the first threads of their processes.
static uint32_t group_of_nccl_comm(struct groups *groups, const struct reef_comm *comm)
{
    for (guint i = 0; i < comm->nccl.processes->len; i++) {
        uint32_t process = g_array_index(comm->nccl.processes, uint32_t, i);
        add_member(groups, reef_process_at(groups->writer->trace, process)->first_location);
    }
    return define_group(groups, "NCCL_GROUP", OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_CUDA);
}

static uint32_t group_of_comm(struct groups *groups, const struct reef_comm *comm,
                              const uint32_t *thread_positions)
{
    const struct reef_otf2_layout *layout = groups->writer->layout;
    if (comm->kind == REEF_COMM_NCCL)
        return group_of_nccl_comm(groups, comm);
    if (comm->process == REEF_NONE)
        return comm->group ? layout->first_group + comm->group->id : MPI_SELF_GROUP;
    const struct reef_process *process = reef_process_at(layout->trace, comm->process);
    bool of_gpu = comm->kind == REEF_COMM_GPU;
    for (uint32_t i = process->first_location; i < process->first_location + process->location_count; i++)
        if (of_gpu || reef_location_at(layout->trace, i)->kind == REEF_LOCATION_THREAD)
            add_member(groups, of_gpu ? i : thread_positions[i]);
    return define_group(groups, of_gpu ? "CUDA_GROUP" : "", OTF2_GROUP_TYPE_COMM_GROUP,
                        of_gpu ? OTF2_PARADIGM_CUDA : OTF2_PARADIGM_PTHREAD);
}

static void define_comm(struct reef_otf2_writer *writer, uint32_t id, uint32_t group)
{
    const struct reef_comm *comm = reef_comm_at(writer->trace, id);
    OTF2_StringRef name = reef_otf2_string(writer, comm->name);
    OTF2_CommFlag flags =
        comm->kind <= REEF_COMM_MADE ? OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS : OTF2_COMM_FLAG_NONE;
    if (comm->remote)
        REEF_DEFINE(writer, InterComm, id, name, group, writer->layout->first_group + comm->remote->id,
                    comm->parent, flags);
    else
        REEF_DEFINE(writer, Comm, id, name, group, comm->parent, flags);
}

// Readers expect MPI_COMM_WORLD even of a job that never got through MPI_Init. REEF_NONE if it is there.
static uint32_t group_of_missing_world(struct groups *groups)
{
    const struct reef_trace *trace = groups->writer->trace;
    for (guint id = 0; id < trace->comms->len; id++)
        if (reef_comm_at(trace, id)->kind == REEF_COMM_WORLD)
            return REEF_NONE;
    for (uint32_t rank = 0; rank < trace->ranks; rank++)
        add_member(groups, rank);
    return define_group(groups, "", OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI);
}

void reef_otf2_define_communicators(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    g_autoptr(GArray) members = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), 1);
    struct groups groups = {writer, MPI_LOCATIONS_GROUP, members};
    g_autofree uint32_t *thread_positions = define_location_lists(&groups);
    for (guint i = 0; i < trace->groups->len; i++) {
        const struct reef_group *group = trace->groups->pdata[i];
        for (uint32_t position = 0; position < group->size; position++)
            add_member(&groups, reef_group_member(group, position));
        define_group(&groups, "", OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI);
    }

    g_autofree uint32_t *comm_groups = g_new(uint32_t, trace->comms->len + 1);
    for (guint id = 0; id < trace->comms->len; id++)
        comm_groups[id] = group_of_comm(&groups, reef_comm_at(trace, id), thread_positions);
    uint32_t world_group = trace->uses_mpi ? group_of_missing_world(&groups) : REEF_NONE;
    for (guint id = 0; id < trace->comms->len; id++)
        define_comm(writer, id, comm_groups[id]);
    if (world_group != REEF_NONE)
        REEF_DEFINE(writer, Comm, trace->comms->len, reef_otf2_string(writer, "MPI_COMM_WORLD"), world_group,
                    OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    for (guint id = 0; id < trace->windows->len; id++) {
        uint32_t comm = reef_window_at(trace, id)->comm;
        enum reef_comm_kind kind = reef_comm_at(trace, comm)->kind;
        const char *name = kind == REEF_COMM_GPU    ? "CUDA_WINDOW"
                           : kind == REEF_COMM_NCCL ? "NCCL_WINDOW"
                                                    : "";
        REEF_DEFINE(writer, RmaWin, id, reef_otf2_string(writer, name), comm,
                    name[0] ? OTF2_RMA_WIN_FLAG_NONE : OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}
