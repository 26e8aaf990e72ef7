// Recognises the communicators, windows and files that several processes share.
//
// Members create them in the same order, so one is known by its parent, its ordinal there, and its members.
#include "archive/unify.h"

static uint32_t mapped(const struct reef_unifier *unifier, enum reef_reference kind, uint64_t local)
{
    return reef_map_id(&unifier->maps[kind], local);
}

static const struct reef_group *local_group(const struct reef_unifier *unifier, uint64_t local)
{
    uint32_t id = mapped(unifier, REEF_REF_GROUP, local);
    return id == REEF_NONE ? NULL : unifier->loader->trace->groups->pdata[id];
}

static bool describe_made_comm(const struct reef_unifier *unifier, const struct reef_definition *definition,
                               struct reef_comm *comm)
{
    bool has_parent = reef_number(definition, 2) != REEF_NONE;
    bool has_remote = reef_number(definition, 5) != REEF_NONE;
    comm->parent = mapped(unifier, REEF_REF_COMM, reef_number(definition, 2));
    comm->group = local_group(unifier, reef_number(definition, 4));
    comm->remote = local_group(unifier, reef_number(definition, 5));
    if (!comm->group || has_parent != (comm->parent != REEF_NONE) || has_remote != (comm->remote != NULL) ||
        reef_group_position(comm->group, unifier->found->process.rank) == REEF_NONE)
        return false;
    // Each side of an intercommunicator calls its own group the local one.
    if (comm->remote && reef_group_member(comm->remote, 0) < reef_group_member(comm->group, 0)) {
        const struct reef_group *local = comm->group;
        comm->group = comm->remote;
        comm->remote = local;
    }
    return true;
}

static uint32_t intern_comm(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_loader *loader = unifier->loader;
    struct reef_comm comm = {.name = "", .parent = REEF_NONE, .process = REEF_NONE};
    switch (reef_number(definition, 1)) {
    case REEF_COMM_WORLD:
        comm.name = "MPI_COMM_WORLD";
        comm.group =
            reef_loader_group(loader, (const uint64_t[]){0, 1, loader->trace->ranks}, REEF_RANGE_NUMBERS);
        break;
    case REEF_COMM_SELF:
        comm.name = "MPI_COMM_SELF";
        break;
    case REEF_COMM_MADE:
        if (!describe_made_comm(unifier, definition, &comm))
            return REEF_NONE;
        break;
    case REEF_COMM_THREADS:
    case REEF_COMM_GPU:
        comm.process = loader->trace->processes->len;
        break;
    default:
        return REEF_NONE;
    }
    comm.kind = (enum reef_comm_kind)reef_number(definition, 1);

    uint64_t key[] = {comm.kind,
                      comm.parent,
                      comm.process,
                      comm.kind == REEF_COMM_MADE ? reef_number(definition, 3) : 0,
                      (uintptr_t)comm.group,
                      (uintptr_t)comm.remote};
    bool added;
    uint32_t id =
        reef_loader_intern(loader->ids[REEF_REF_COMM], key, sizeof key, loader->trace->comms->len, &added);
    if (added)
        g_array_append_val(loader->trace->comms, comm);
    return id;
}

// The lowest rank that names a communicator has its way, with the last name that it gives. Readers know
// the predefined ones by their names.
static void name_comm(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    uint32_t id = mapped(unifier, REEF_REF_COMM, reef_number(definition, 0));
    struct reef_comm *comm = id == REEF_NONE ? NULL : reef_comm_at(unifier->loader->trace, id);
    uint32_t rank = unifier->found->process.rank;
    if (comm && comm->kind == REEF_COMM_MADE && (comm->name[0] == 0 || comm->named_by == rank)) {
        comm->name = reef_loader_text(unifier->loader, reef_text(definition, 0));
        comm->named_by = rank;
    }
}

static uint32_t intern_window_or_file(struct reef_unifier *unifier, const struct reef_definition *definition,
                                      enum reef_reference kind)
{
    struct reef_loader *loader = unifier->loader;
    struct reef_trace *trace = loader->trace;
    uint32_t comm = mapped(unifier, REEF_REF_COMM, reef_number(definition, 1));
    if (comm == REEF_NONE)
        return REEF_NONE;
    // All ranks share the definition of MPI_COMM_SELF, but not what they make on it.
    uint64_t owner = reef_comm_at(trace, comm)->kind == REEF_COMM_SELF ? trace->processes->len : REEF_NONE;
    uint64_t key[] = {comm, reef_number(definition, 2), owner};
    GArray *all = kind == REEF_REF_WINDOW ? trace->windows : trace->files;
    bool added;
    uint32_t id = reef_loader_intern(loader->ids[kind], key, sizeof key, all->len, &added);
    if (added && kind == REEF_REF_WINDOW)
        g_array_append_vals(all, &(struct reef_window){comm}, 1);
    else if (added)
        g_array_append_vals(all,
                            &(struct reef_file){comm, reef_loader_text(loader, reef_text(definition, 0))}, 1);
    return id;
}

static void add_unrecorded(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_process *process = &unifier->found->process;
    struct reef_unrecorded_messages messages = {
        .before_ns = reef_clock_ns(reef_node_at(unifier->loader->trace, process->node)->clock,
                                   reef_number(definition, 0)),
        .comm = mapped(unifier, REEF_REF_COMM, reef_number(definition, 1)),
        .peer = (uint32_t)reef_number(definition, 2),
        .tag = (uint32_t)reef_number(definition, 3),
        .sent = reef_number(definition, 4),
        .received = reef_number(definition, 5),
    };
    if (!process->unrecorded)
        process->unrecorded = g_array_new(FALSE, FALSE, sizeof messages);
    if (messages.comm != REEF_NONE)
        g_array_append_val(process->unrecorded, messages);
}

static bool belongs_to_mpi(const struct reef_unifier *unifier, const struct reef_definition *definition)
{
    uint64_t second = reef_number(definition, 1);
    if (definition->type == REEF_DEFINE_COMM)
        return second != REEF_COMM_THREADS && second != REEF_COMM_GPU;
    return definition->type != REEF_DEFINE_WINDOW || mapped(unifier, REEF_REF_COMM, second) == REEF_NONE;
}

void reef_unify_mpi_object(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    bool in_world = unifier->found->process.rank != REEF_NONE && unifier->loader->trace->uses_mpi;
    if (definition->number_count == 0 || reef_unify_cpu_object(unifier, definition) ||
        (!in_world && belongs_to_mpi(unifier, definition)))
        return;
    uint64_t local = definition->numbers[0];
    switch (definition->type) {
    case REEF_DEFINE_GROUP: {
        const struct reef_group *group =
            reef_loader_group(unifier->loader, definition->numbers + 1, definition->number_count - 1);
        reef_unifier_map(unifier, REEF_REF_GROUP, local, group ? group->id : REEF_NONE);
        break;
    }
    case REEF_DEFINE_COMM:
        reef_unifier_map(unifier, REEF_REF_COMM, local, intern_comm(unifier, definition));
        break;
    case REEF_DEFINE_COMM_NAME:
        name_comm(unifier, definition);
        break;
    case REEF_DEFINE_WINDOW:
        reef_unifier_map(unifier, REEF_REF_WINDOW, local,
                         intern_window_or_file(unifier, definition, REEF_REF_WINDOW));
        break;
    case REEF_DEFINE_FILE:
        reef_unifier_map(unifier, REEF_REF_FILE, local,
                         intern_window_or_file(unifier, definition, REEF_REF_FILE));
        break;
    case REEF_DEFINE_UNRECORDED_MESSAGES:
        add_unrecorded(unifier, definition);
        break;
    default: // from a later version
        break;
    }
}
