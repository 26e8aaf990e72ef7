/* Conventions for the anchor, the paradigms, the system tree, locations and CUDA windows. */
#include "communicators.h"
#include "conventions.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

static void check_anchor_properties(const struct archive *archive)
{
    static const char *const names[] = {"OTF2::MPI_COMMUNICATION_COMPLETE",
                                        "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
                                        "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE",
                                        "OTF2::THREAD_LOCK_EVENT_COMPLETE", "OTF2::PTHREAD_LOCATION_REUSED"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        bool value;
        if (OTF2_Reader_GetBoolProperty(archive->reader, names[i], &value) != OTF2_SUCCESS)
            report("anchor-property", "%s is missing or not boolean", names[i]);
    }
}

static bool is_paradigm_used(OTF2_Paradigm paradigm)
{
    const GPtrArray *regions = all_definitions(REGION);
    for (guint i = 0; i < regions->len; i++)
        if (((const struct region *)regions->pdata[i])->paradigm == paradigm)
            return true;
    return comm_locations_of(paradigm) != NULL;
}

static void check_paradigm(OTF2_Paradigm id, struct paradigm expected)
{
    const struct paradigm *actual = find_definition(PARADIGM, id);
    if (!actual) {
        if (is_paradigm_used(id))
            report("paradigm-definition", "%s is used but not defined", expected.name);
    } else if (strcmp(actual->name, expected.name) != 0 || actual->class != expected.class ||
               actual->rma_only != expected.rma_only ||
               (expected.comm_template && g_strcmp0(actual->comm_template, expected.comm_template) != 0) ||
               (expected.window_template &&
                g_strcmp0(actual->window_template, expected.window_template) != 0)) {
        report("paradigm-definition", "%s has a wrong name, class or property", expected.name);
    }
}

static void check_paradigms(void)
{
    check_paradigm(OTF2_PARADIGM_MPI, (struct paradigm){.name = "MPI",
                                                        .class = OTF2_PARADIGM_CLASS_PROCESS,
                                                        .comm_template = "Comm ${id}",
                                                        .window_template = "Win ${id}"});
    check_paradigm(
        OTF2_PARADIGM_CUDA,
        (struct paradigm){.name = "CUDA", .class = OTF2_PARADIGM_CLASS_ACCELERATOR, .rma_only = true});
    check_paradigm(OTF2_PARADIGM_PTHREAD,
                   (struct paradigm){.name = "Pthread", .class = OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT});
}

enum tree_level { MACHINE_LEVEL, HOST_LEVEL, DEVICE_LEVEL };

static unsigned level_of(const struct tree_node *node)
{
    unsigned level = 0;
    for (; node->parent; node = node->parent)
        level++;
    return level;
}

static void check_tree_node(const struct tree_node *node)
{
    static const struct {
        const char *class;
        OTF2_SystemTreeDomain domain;
    } levels[] = {[MACHINE_LEVEL] = {"machine", OTF2_SYSTEM_TREE_DOMAIN_MACHINE},
                  [HOST_LEVEL] = {"node", OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY},
                  [DEVICE_LEVEL] = {"CUDA Device", OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE}};
    unsigned level = level_of(node);
    if (level > DEVICE_LEVEL || strcmp(node->class, levels[level].class) != 0)
        report("system-tree", "\"%s\" of class \"%s\" does not fit machine > node > CUDA Device", node->name,
               node->class);
    else if (!(node->domains >> levels[level].domain & 1))
        report("system-tree", "\"%s\" lacks the domain of a %s", node->name, node->class);
}

static void check_location_group(const struct location_group *group)
{
    if (group->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR) {
        if (level_of(group->node) != DEVICE_LEVEL || group->node->parent != group->process->node)
            report("system-tree", "\"%s\" is not under a device of its process's node", group->name);
        if (!g_str_has_prefix(group->name, "CUDA Context "))
            report("context-name", "\"%s\" is not named CUDA Context <id>", group->name);
        return;
    }
    if (group->type != OTF2_LOCATION_GROUP_TYPE_PROCESS || level_of(group->node) != HOST_LEVEL)
        report("system-tree", "\"%s\" is not a process under a node", group->name);

    g_autofree char *rank_name = g_strdup_printf("MPI Rank %u", group->id);
    bool is_rank = group->world_rank != NO_RANK;
    if (is_rank && (group->id != group->world_rank || strcmp(group->name, rank_name) != 0))
        report("rank-group", "rank %u is location group %u, \"%s\"", group->world_rank, group->id,
               group->name);
    else if (!is_rank && g_str_has_prefix(group->name, "MPI Rank"))
        report("rank-group", "\"%s\" is not among MPI's COMM_LOCATIONS", group->name);
}

static void check_location(const struct location *location)
{
    if ((location->id & UINT32_MAX) != location->group->process->id)
        report("location-id", "%" PRIu64 " is not %u + 2^32 x index", location->id,
               location->group->process->id);

    bool is_stream = location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    if (is_stream && !g_regex_match_simple("^CUDA\\[[0-9]+:[0-9]+\\]", location->name, G_REGEX_RAW, 0))
        report("stream-name", "\"%s\" does not start with CUDA[<device>:<stream>]", location->name);
    bool is_in_context = location->group->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
    if (location->type != OTF2_LOCATION_TYPE_METRIC && is_stream != is_in_context)
        report("stream-group", "\"%s\" does not belong in \"%s\"", location->name, location->group->name);
}

static bool has_world_comm(const struct group *ranks)
{
    const GPtrArray *comms = all_definitions(COMM);
    for (guint i = 0; i < comms->len; i++) {
        const struct comm *comm = comms->pdata[i];
        const GPtrArray *members = comm->group->locations;
        if (strcmp(comm->name, "MPI_COMM_WORLD") == 0 && members->len == ranks->locations->len &&
            memcmp(members->pdata, ranks->locations->pdata, members->len * sizeof(gpointer)) == 0)
            return true;
    }
    return false;
}

static void check_mpi_world(void)
{
    const struct group *ranks = comm_locations_of(OTF2_PARADIGM_MPI);
    if (!ranks || ranks->locations->len == 0)
        return;
    for (guint rank = 0; rank < ranks->locations->len; rank++) {
        const struct location *location = ranks->locations->pdata[rank];
        if (location->id >> 32 != 0 || location->type != OTF2_LOCATION_TYPE_CPU_THREAD)
            report("mpi-world", "rank %u is listed as \"%s\", not as its first thread", rank, location->name);
    }
    if (!has_world_comm(ranks))
        report("mpi-world", "no communicator named MPI_COMM_WORLD holds all ranks in order");
}

static void check_cuda_windows(void)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    const GPtrArray *windows = all_definitions(WINDOW);
    for (guint id = 0; id < windows->len; id++) {
        const struct window *window = windows->pdata[id];
        const struct group *group = window->comm->group;
        bool has_cuda_name = strcmp(window->name, "CUDA_WINDOW") == 0;
        if ((group->paradigm != OTF2_PARADIGM_CUDA && !has_cuda_name) || is_nccl_window(window))
            continue;
        if (group->paradigm != OTF2_PARADIGM_CUDA || !has_cuda_name || window->comm->name[0] != '\0' ||
            strcmp(group->name, "CUDA_GROUP") != 0)
            report("cuda-window", "window %u is not a CUDA_WINDOW on an unnamed Comm over a CUDA_GROUP", id);
        else if (window->has_lifetime_events)
            report("cuda-window", "window %u is flagged CREATE_DESTROY_EVENTS", id);
        else if (g_hash_table_size(group->processes) != 1 || !g_hash_table_add(owners, process_at(group, 0)))
            report("cuda-window", "window %u is not the only one of exactly one process", id);
    }
}

void check_system_conventions(const struct archive *archive)
{
    check_anchor_properties(archive);
    check_paradigms();
    const GPtrArray *nodes = all_definitions(TREE_NODE);
    for (guint i = 0; i < nodes->len; i++)
        check_tree_node(nodes->pdata[i]);
    const GPtrArray *groups = all_definitions(LOCATION_GROUP);
    for (guint i = 0; i < groups->len; i++)
        check_location_group(groups->pdata[i]);
    const GPtrArray *locations = all_definitions(LOCATION);
    for (guint i = 0; i < locations->len; i++)
        check_location(locations->pdata[i]);
    check_mpi_world();
    check_cuda_windows();
}
