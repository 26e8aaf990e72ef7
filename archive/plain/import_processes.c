// Decides which locations make a process, and which rank that is.
#include "archive/plain/import.h"

#include "archive/keyed.h"

#include <otf2/OTF2_Definitions.h>

struct draft {
    uint32_t rank;
    uint32_t group;
    uint32_t tree_node;
    GPtrArray *locations; // struct reef_otf2_location, the main thread first
};

struct drafts {
    struct reef_import *import;
    GPtrArray *all;
    GHashTable *by_group;
    GHashTable *by_tree_node; // the first on each
    GHashTable *unplaced;     // locations, by id
};

static void free_draft(void *draft)
{
    g_ptr_array_unref(((struct draft *)draft)->locations);
    g_free(draft);
}

// The list of locations that a paradigm's groups refer to, or NULL.
static const struct reef_otf2_group *locations_of_paradigm(const struct reef_import *import,
                                                           OTF2_Paradigm paradigm)
{
    const struct reef_otf2_group *longest = NULL;
    REEF_EACH_DEFINED (group, import->definitions, group)
        if (group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS && group->paradigm == paradigm &&
            group->count > (longest ? longest->count : 0))
            longest = group;
    return longest;
}

static struct draft *add_draft(struct drafts *drafts, uint32_t rank, uint32_t group)
{
    const struct reef_otf2_location_group *defined =
        REEF_DEFINED(drafts->import->definitions, location_group, group);
    struct draft *draft = g_new(struct draft, 1);
    *draft = (struct draft){rank, group, defined ? defined->node : REEF_NONE, g_ptr_array_new()};
    g_ptr_array_add(drafts->all, draft);
    if (!g_hash_table_contains(drafts->by_group, GUINT_TO_POINTER(group)))
        g_hash_table_insert(drafts->by_group, GUINT_TO_POINTER(group), draft);
    if (!g_hash_table_contains(drafts->by_tree_node, GUINT_TO_POINTER(draft->tree_node)))
        g_hash_table_insert(drafts->by_tree_node, GUINT_TO_POINTER(draft->tree_node), draft);
    return draft;
}

// Each location can be taken once.
static const struct reef_otf2_location *take(struct drafts *drafts, uint64_t id)
{
    const struct reef_otf2_location *location = g_hash_table_lookup(drafts->unplaced, GSIZE_TO_POINTER(id));
    g_hash_table_remove(drafts->unplaced, GSIZE_TO_POINTER(id));
    return location;
}

static void draft_mpi_ranks(struct drafts *drafts, const struct reef_otf2_group *world)
{
    drafts->import->trace->uses_mpi = true;
    drafts->import->trace->ranks = world->count;
    for (uint32_t rank = 0; rank < world->count; rank++) {
        const struct reef_otf2_location *location = take(drafts, world->members[rank]);
        if (location)
            g_ptr_array_add(add_draft(drafts, rank, location->group)->locations, (void *)location);
    }
}

// A GPU's context belongs to the process that made it, or else to the first on its node.
static struct draft *owner_of(struct drafts *drafts, uint32_t group)
{
    const struct reef_otf2_definitions *definitions = drafts->import->definitions;
    const struct reef_otf2_location_group *defined = REEF_DEFINED(definitions, location_group, group);
    bool is_context = defined && defined->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
    if (is_context && defined->creator != REEF_NONE)
        group = defined->creator;
    struct draft *owner = g_hash_table_lookup(drafts->by_group, GUINT_TO_POINTER(group));
    const struct reef_otf2_tree_node *device = is_context && defined->creator == REEF_NONE
                                                   ? REEF_DEFINED(definitions, tree_node, defined->node)
                                                   : NULL;
    if (!owner && device)
        owner = g_hash_table_lookup(drafts->by_tree_node, GUINT_TO_POINTER(device->id));
    if (!owner && device)
        owner = g_hash_table_lookup(drafts->by_tree_node, GUINT_TO_POINTER(device->parent));
    return owner ? owner : add_draft(drafts, REEF_NONE, group);
}

// Main threads go first, so that every process is known before its other locations come.
static void place_locations(struct drafts *drafts)
{
    const struct reef_otf2_definitions *definitions = drafts->import->definitions;
    REEF_EACH_DEFINED (location, definitions, location)
        if (location->type == OTF2_LOCATION_TYPE_CPU_THREAD &&
            !g_hash_table_contains(drafts->by_group, GUINT_TO_POINTER(location->group)) &&
            take(drafts, location->id))
            g_ptr_array_add(owner_of(drafts, location->group)->locations, (void *)location);
    REEF_EACH_DEFINED (location, definitions, location)
        if (take(drafts, location->id))
            g_ptr_array_add(owner_of(drafts, location->group)->locations, (void *)location);
}

static int by_rank_and_group(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left;
    const struct draft *b = *(struct draft *const *)right;
    return a->rank != b->rank ? reef_compare(a->rank, b->rank) : reef_compare(a->group, b->group);
}

static bool is_helper(const struct reef_import *import, const struct draft *draft)
{
    const struct reef_otf2_location_group *group =
        REEF_DEFINED(import->definitions, location_group, draft->group);
    const struct reef_otf2_location *first = draft->locations->pdata[0];
    return first->type == OTF2_LOCATION_TYPE_METRIC ||
           (import->plain->is_ours && group &&
            g_str_has_prefix(reef_otf2_text(import->definitions, group->name), "Helper "));
}

// An export has a location even for a rank that left no trace, or lies outside its view.
static bool is_stand_in(const struct reef_import *import, const struct draft *draft)
{
    const struct reef_otf2_tree_node *node = REEF_DEFINED(import->definitions, tree_node, draft->tree_node);
    return import->plain->is_ours && node &&
           g_strv_contains((const char *const[]){"not traced", "left out", NULL},
                           reef_otf2_text(import->definitions, node->name));
}

static void number_without_mpi(struct drafts *drafts)
{
    g_ptr_array_sort(drafts->all, by_rank_and_group);
    for (guint i = 0; i < drafts->all->len; i++) {
        struct draft *draft = drafts->all->pdata[i];
        if (!is_helper(drafts->import, draft))
            draft->rank = drafts->import->trace->ranks++;
    }
}

static void add_process(struct reef_import *import, const struct draft *draft)
{
    struct reef_trace *trace = import->trace;
    struct reef_process process = {
        .rank = draft->rank,
        .node = reef_import_node(import, draft->tree_node),
        .command = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .status.stages = trace->uses_mpi ? REEF_STAGE_MPI_STARTED | REEF_STAGE_MPI_FINALIZED : 0,
        .first_location = trace->locations->len,
    };
    g_array_append_val(trace->processes, process);
    trace->ranked_processes += draft->rank != REEF_NONE;
    for (guint i = 0; i < draft->locations->len; i++)
        reef_import_location(import, draft->locations->pdata[i]);
    reef_import_process_properties(import, draft->group);
    reef_loader_share(import->loader, &reef_process_at(trace, trace->processes->len - 1)->setup);
}

bool reef_import_processes(struct reef_import *import, GError **error)
{
    if (import->definitions->locations.all->len > REEF_MAX_LOCATIONS)
        return reef_fail(error, "%s: past the limit of %d locations", import->trace->path,
                         REEF_MAX_LOCATIONS);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_draft);
    g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_tree_node = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unplaced = g_hash_table_new(NULL, NULL);
    struct drafts drafts = {import, all, by_group, by_tree_node, unplaced};
    REEF_EACH_DEFINED (location, import->definitions, location)
        import->duplicates +=
            !g_hash_table_insert(unplaced, GSIZE_TO_POINTER(location->id), (void *)location);

    const struct reef_otf2_group *world = locations_of_paradigm(import, OTF2_PARADIGM_MPI);
    if (world)
        draft_mpi_ranks(&drafts, world);
    place_locations(&drafts);
    if (!world)
        number_without_mpi(&drafts);
    g_ptr_array_sort(all, by_rank_and_group);
    for (guint i = 0; i < all->len; i++)
        if (!is_stand_in(import, all->pdata[i]))
            add_process(import, all->pdata[i]);
    return import->trace->processes->len > 0 ||
           reef_fail(error, "%s: the archive defines no location", import->trace->path);
}
