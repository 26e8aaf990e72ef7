#include "communicators.h"

#include "report.h"

const struct group *comm_locations_of(OTF2_Paradigm paradigm)
{
    const GPtrArray *groups = all_definitions(GROUP);
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        if (group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS && group->paradigm == paradigm)
            return group;
    }
    return NULL;
}

struct location_group *process_at(const struct group *group, uint32_t rank)
{
    const struct location *location = group->locations->pdata[rank];
    return location->group->process;
}

static bool lists(const struct group *group, const struct location_group *process)
{
    return group && g_hash_table_contains(group->processes, process);
}

static bool is_self(const struct group *group)
{
    return group && group->type == OTF2_GROUP_TYPE_COMM_SELF;
}

bool check_membership(const struct comm *comm, const struct location_group *process)
{
    bool is_outside_mpi = comm->group->paradigm == OTF2_PARADIGM_MPI && process->world_rank == NO_RANK;
    if (!is_outside_mpi && (lists(comm->group, process) || lists(comm->second_group, process) ||
                            is_self(comm->group) || is_self(comm->second_group)))
        return true;
    report("comm-membership", "\"%s\" is no member of communicator %u", process->name, comm->id);
    return false;
}

/* The group that ranks in events count in: on an inter-communicator, the remote one. */
static const struct group *addressed_group(const struct comm *comm, const struct location_group *process)
{
    if (!comm->second_group || lists(comm->second_group, process))
        return comm->group;
    return lists(comm->group, process) || is_self(comm->group) ? comm->second_group : comm->group;
}

static const struct location_group *find_peer(const struct comm *comm, const struct location_group *process,
                                              uint32_t rank)
{
    const struct group *group = addressed_group(comm, process);
    if (is_self(group))
        return rank == 0 ? process : NULL;
    const struct group *numbering = group->has_global_ranks ? comm_locations_of(group->paradigm) : group;
    if (!numbering || rank >= numbering->locations->len)
        return NULL;
    const struct location_group *peer = process_at(numbering, rank);
    return lists(group, peer) ? peer : NULL;
}

const struct location_group *resolve_peer(const struct comm *comm, const struct location_group *process,
                                          uint32_t rank)
{
    const struct location_group *peer = find_peer(comm, process, rank);
    if (!peer)
        report("peer-rank", "communicator %u has no rank %u to address", comm->id, rank);
    return peer;
}

static bool has_root(OTF2_CollectiveOp operation)
{
    return operation == OTF2_COLLECTIVE_OP_BCAST || operation == OTF2_COLLECTIVE_OP_REDUCE ||
           operation == OTF2_COLLECTIVE_OP_GATHER || operation == OTF2_COLLECTIVE_OP_GATHERV ||
           operation == OTF2_COLLECTIVE_OP_SCATTER || operation == OTF2_COLLECTIVE_OP_SCATTERV;
}

void check_root(const struct comm *comm, const struct location_group *process, OTF2_CollectiveOp operation,
                uint32_t root)
{
    bool is_in_own_group = root == OTF2_COLLECTIVE_ROOT_SELF || root == OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    if (!has_root(operation)) {
        if (root != OTF2_COLLECTIVE_ROOT_NONE)
            report("collective-root", "operation %u has no root, yet names %u", operation, root);
    } else if (is_in_own_group ? !comm->second_group : !find_peer(comm, process, root)) {
        report("collective-root", "communicator %u has no root %u", comm->id, root);
    }
}
