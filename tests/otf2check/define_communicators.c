/* Definitions of groups, communicators, windows and topologies. */
#include "communicators.h"
#include "read_definitions.h"
#include "report.h"

#include <inttypes.h>

static void add_member(struct group *group, struct location *location)
{
    if (!location || !location->group)
        return;
    g_ptr_array_add(group->locations, location);
    bool is_new_process = g_hash_table_add(group->processes, location->group->process);
    if (group->paradigm == OTF2_PARADIGM_MPI && !is_new_process)
        report("group-duplicate", "\"%s\" has two ranks in one MPI group", location->group->process->name);
}

static void check_members_differ(uint32_t count, const uint64_t *members)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++)
        if (!g_hash_table_add(seen, GSIZE_TO_POINTER(members[i])))
            report("group-duplicate", "member %" PRIu64 " is listed twice", members[i]);
}

static void fill_comm_locations(struct group *group, uint32_t count, const uint64_t *members)
{
    check_members_differ(count, members);
    for (uint32_t i = 0; i < count; i++)
        add_member(group, resolve(LOCATION, members[i]));
    if (comm_locations_of(group->paradigm) != group) {
        report("comm-locations", "paradigm %u has a second COMM_LOCATIONS group", group->paradigm);
        return;
    }
    for (guint rank = 0; group->paradigm == OTF2_PARADIGM_MPI && rank < group->locations->len; rank++)
        process_at(group, rank)->world_rank = rank;
}

static void fill_comm_group(struct group *group, uint32_t count, const uint64_t *members)
{
    const struct group *all = comm_locations_of(group->paradigm);
    if (!all) {
        report("comm-locations", "paradigm %u has no COMM_LOCATIONS group yet", group->paradigm);
        return;
    }
    check_members_differ(count, members);
    for (uint32_t i = 0; i < count; i++) {
        if (members[i] < all->locations->len)
            add_member(group, all->locations->pdata[members[i]]);
        else
            report("group-index", "member %" PRIu64 " is no index into the %u COMM_LOCATIONS", members[i],
                   all->locations->len);
    }
}

static void check_comm_self(const struct group *group, uint32_t count)
{
    static bool is_defined[UINT8_MAX + 1];
    if (count > 0 || is_defined[group->paradigm])
        report("comm-self", "paradigm %u may have one COMM_SELF group, without members", group->paradigm);
    is_defined[group->paradigm] = true;
}

static void resolve_all(enum kind kind, uint32_t count, const uint64_t *ids)
{
    for (uint32_t i = 0; i < count; i++)
        resolve(kind, ids[i]);
}

static OTF2_CallbackCode on_group(void *reading, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members)
{
    begin_definition(reading, "Group", GROUP_SECTION);
    struct group *group = define(GROUP, id, sizeof *group);
    *group = (struct group){.name = resolve_string(name),
                            .type = type,
                            .paradigm = paradigm,
                            .has_global_ranks = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                            .locations = g_ptr_array_new(),
                            .processes = g_hash_table_new(NULL, NULL)};
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        fill_comm_locations(group, count, members);
    else if (type == OTF2_GROUP_TYPE_COMM_GROUP)
        fill_comm_group(group, count, members);
    else if (type == OTF2_GROUP_TYPE_COMM_SELF)
        check_comm_self(group, count);
    else if (type == OTF2_GROUP_TYPE_LOCATIONS)
        resolve_all(LOCATION, count, members);
    else if (type == OTF2_GROUP_TYPE_REGIONS)
        resolve_all(REGION, count, members);
    else if (type == OTF2_GROUP_TYPE_METRIC)
        resolve_all(METRIC, count, members);
    return OTF2_CALLBACK_SUCCESS;
}

static const struct group *resolve_comm_group(OTF2_GroupRef id)
{
    const struct group *group = resolve(GROUP, id);
    if (group && group->type != OTF2_GROUP_TYPE_COMM_GROUP && group->type != OTF2_GROUP_TYPE_COMM_SELF)
        report("comm-group", "group %u is neither a COMM_GROUP nor COMM_SELF", id);
    return group;
}

static struct comm *define_comm(OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                OTF2_CommRef parent, OTF2_CommFlag flags)
{
    resolve_optional(COMM, parent);
    struct comm *comm = define(COMM, id, sizeof *comm);
    *comm = (struct comm){.id = id,
                          .name = resolve_string(name),
                          .group = resolve_comm_group(group),
                          .has_lifetime_events = flags & OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS};
    return comm;
}

static OTF2_CallbackCode on_comm(void *reading, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                 OTF2_CommRef parent, OTF2_CommFlag flags)
{
    begin_definition(reading, "Comm", COMM_SECTION);
    define_comm(id, name, group, parent, flags);
    return OTF2_CALLBACK_SUCCESS;
}

static bool share_a_process(const struct group *a, const struct group *b)
{
    for (guint rank = 0; rank < a->locations->len; rank++)
        if (g_hash_table_contains(b->processes, process_at(a, rank)))
            return true;
    return false;
}

static OTF2_CallbackCode on_inter_comm(void *reading, OTF2_CommRef id, OTF2_StringRef name,
                                       OTF2_GroupRef first, OTF2_GroupRef second, OTF2_CommRef peer,
                                       OTF2_CommFlag flags)
{
    begin_definition(reading, "InterComm", COMM_SECTION);
    struct comm *comm = define_comm(id, name, first, peer, flags);
    comm->second_group = resolve_comm_group(second);
    if (comm->group && comm->second_group &&
        (comm->group->paradigm != comm->second_group->paradigm ||
         share_a_process(comm->group, comm->second_group)))
        report("intercomm-groups", "groups %u and %u overlap or differ in paradigm", first, second);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window(void *reading, OTF2_RmaWinRef id, OTF2_StringRef name, OTF2_CommRef comm,
                                   OTF2_RmaWinFlag flags)
{
    begin_definition(reading, "RmaWin", WINDOW_SECTION);
    struct window *window = define(WINDOW, id, sizeof *window);
    *window = (struct window){resolve_string(name), resolve(COMM, comm),
                              flags & OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_dimension(void *reading, OTF2_CartDimensionRef id, OTF2_StringRef name,
                                      G_GNUC_UNUSED uint32_t size,
                                      G_GNUC_UNUSED OTF2_CartPeriodicity periodicity)
{
    begin_definition(reading, "CartDimension", TOPOLOGY_SECTION);
    resolve_string(name);
    define(CART_DIMENSION, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_topology(void *reading, OTF2_CartTopologyRef id, OTF2_StringRef name,
                                     OTF2_CommRef comm, uint8_t count,
                                     const OTF2_CartDimensionRef *dimensions)
{
    begin_definition(reading, "CartTopology", TOPOLOGY_SECTION);
    resolve_string(name);
    resolve(COMM, comm);
    for (unsigned i = 0; i < count; i++)
        resolve(CART_DIMENSION, dimensions[i]);
    define(CART_TOPOLOGY, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_coordinate(void *reading, OTF2_CartTopologyRef topology,
                                       G_GNUC_UNUSED uint32_t rank, G_GNUC_UNUSED uint8_t count,
                                       G_GNUC_UNUSED const uint32_t *coordinates)
{
    begin_definition(reading, "CartCoordinate", TOPOLOGY_SECTION);
    resolve(CART_TOPOLOGY, topology);
    return OTF2_CALLBACK_SUCCESS;
}

void set_communicator_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_inter_comm);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetCartDimensionCallback(callbacks, on_dimension);
    OTF2_GlobalDefReaderCallbacks_SetCartTopologyCallback(callbacks, on_topology);
    OTF2_GlobalDefReaderCallbacks_SetCartCoordinateCallback(callbacks, on_coordinate);
}
