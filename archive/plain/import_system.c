// Takes in nodes, devices and locations, and what an export of ours says about its processes.
#include "archive/plain/import.h"

#include "archive/plain/properties.h"
#include "archive/setup.h"

#include <otf2/OTF2_Definitions.h>

enum { MOST_ORDINALS = 1024 };

static bool has_domain(const struct reef_import *import, uint32_t tree_node, OTF2_SystemTreeDomain domain)
{
    const struct reef_otf2_tree_domain *defined = REEF_DEFINED(import->definitions, tree_domain, tree_node);
    return defined && defined->domain == domain;
}

static bool is_host(const struct reef_import *import, const struct reef_otf2_tree_node *node)
{
    return has_domain(import, (uint32_t)node->id, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY) ||
           strcmp(reef_otf2_text(import->definitions, node->class_name), "node") == 0;
}

// The host at or above a node of the tree. Failing that, the node itself, which may be NULL.
static const struct reef_otf2_tree_node *host_of(const struct reef_import *import, uint32_t tree_node)
{
    enum { DEEPEST_IN_HOST = 8 };
    const struct reef_otf2_tree_node *start = REEF_DEFINED(import->definitions, tree_node, tree_node);
    const struct reef_otf2_tree_node *node = start;
    for (int steps = 0; node && steps < DEEPEST_IN_HOST; steps++) {
        if (is_host(import, node))
            return node;
        node = REEF_DEFINED(import->definitions, tree_node, node->parent);
    }
    return start;
}

// EZTrace puts all processes under the root, each with a clock of its own. So there each gets its own node.
uint32_t reef_import_node(struct reef_import *import, uint32_t tree_node)
{
    const struct reef_otf2_tree_node *host = host_of(import, tree_node);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(import->hosts, host));
    if (known)
        return known - 1;
    struct reef_node node = {.host = reef_import_text(import, host ? host->name : REEF_NONE),
                             .clock = reef_clock_new()};
    g_array_append_val(import->trace->nodes, node);
    if (host && (host->parent != REEF_NONE || is_host(import, host)))
        g_hash_table_insert(import->hosts, (void *)host, GUINT_TO_POINTER(import->trace->nodes->len));
    return import->trace->nodes->len - 1;
}

static const char *device_text(const struct reef_import *import, uint64_t id, const char *name)
{
    const char *text = reef_otf2_text_property(import->definitions, REEF_OF_TREE_NODE, id, name);
    return reef_loader_text(import->loader, text ? text : "");
}

static uint32_t device_number(const struct reef_import *import, uint64_t id, const char *name)
{
    return (uint32_t)reef_otf2_number_property(import->definitions, REEF_OF_TREE_NODE, id, name);
}

static void *key_of(const struct reef_device *device)
{
    return GSIZE_TO_POINTER((uint64_t)device->node << 32 | device->number);
}

static void add_device(struct reef_import *import, struct reef_device device)
{
    g_hash_table_insert(import->device_numbers, key_of(&device),
                        GUINT_TO_POINTER(import->trace->devices->len));
    g_array_append_val(import->trace->devices, device);
}

void reef_import_devices(struct reef_import *import)
{
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (node, import->definitions, tree_node) {
        if (!has_domain(import, (uint32_t)node->id, OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE))
            continue;
        const char *name = device_text(import, node->id, "Name");
        struct reef_device device = {
            reef_import_node(import, node->parent),
            (uint32_t)g_ascii_strtoull(reef_otf2_text(import->definitions, node->name), NULL, 10),
            name[0] ? name : device_text(import, node->id, "Device name"),
            device_text(import, node->id, "UUID"),
            device_number(import, node->id, REEF_PROPERTY_MULTIPROCESSORS),
            device_number(import, node->id, REEF_PROPERTY_WARPS),
            device_number(import, node->id, REEF_PROPERTY_WARP_SIZE),
        };
        reef_id_pairs_add(pairs, node->id, import->trace->devices->len);
        add_device(import, device);
    }
    import->devices = reef_id_table_of(pairs);
}

static struct reef_process *last_process(const struct reef_import *import)
{
    return reef_process_at(import->trace, import->trace->processes->len - 1);
}

static uint32_t device_by_number(struct reef_import *import, uint32_t number)
{
    struct reef_device device = {last_process(import)->node, number, "", "", 0, 0, 0};
    if (!g_hash_table_contains(import->device_numbers, key_of(&device)))
        add_device(import, device);
    return GPOINTER_TO_UINT(g_hash_table_lookup(import->device_numbers, key_of(&device)));
}

static void set_ordinal(struct reef_process *process, uint32_t ordinal, uint32_t device)
{
    struct reef_id_map *map = &process->devices;
    ordinal = MIN(ordinal, MOST_ORDINALS);
    map->ids = g_renew(uint32_t, map->ids, MAX(map->count, ordinal + 1));
    while (map->count <= ordinal)
        map->ids[map->count++] = REEF_NONE;
    map->ids[ordinal] = device;
}

// The number after the first `mark`, or `otherwise`.
static uint32_t number_after(const char *text, const char *mark, uint32_t otherwise)
{
    const char *found = strstr(text, mark);
    const char *digits = found ? found + strlen(mark) : "";
    return g_ascii_isdigit(*digits) ? (uint32_t)g_ascii_strtoull(digits, NULL, 10) : otherwise;
}

// Streams are called "CUDA[DEVICE:STREAM]", or the like.
static void describe_stream(struct reef_import *import, const struct reef_otf2_location *defined,
                            struct reef_location *location)
{
    const struct reef_otf2_definitions *definitions = import->definitions;
    const char *name = reef_otf2_text(definitions, defined->name);
    const char *rest = strchr(name, ']') ? strchr(name, ']') : "";
    const struct reef_otf2_location_group *group = REEF_DEFINED(definitions, location_group, defined->group);
    uint32_t number = number_after(name, "[", 0);
    uint32_t device = group ? reef_id_table_find(&import->devices, group->node) : REEF_NONE;
    location->is_gpu = true;
    location->kind = g_str_has_prefix(rest, "] migrations")    ? REEF_LOCATION_MIGRATIONS
                     : g_str_has_prefix(rest, "] page faults") ? REEF_LOCATION_FAULTS
                                                               : REEF_LOCATION_STREAM;
    location->gpu.device = device == REEF_NONE ? device_by_number(import, number) : device;
    location->gpu.context = group ? number_after(reef_otf2_text(definitions, group->name), "Context ", 0) : 0;
    location->gpu.stream = number_after(name, ":", location->local_id);
    location->gpu.lane =
        MAX(number_after(strrchr(rest, ')') ? strrchr(rest, ')') : rest, " lane ", 1), 1) - 1;
    location->gpu.is_default =
        reef_otf2_text_property(definitions, REEF_OF_LOCATION, defined->id, "CUDA_NULL_STREAM") ||
        reef_otf2_text_property(definitions, REEF_OF_LOCATION, defined->id, "hipNullStream");
    set_ordinal(last_process(import), number, location->gpu.device);
}

// Our exports put the program's own name in parentheses, after one that says nothing new.
static const char *own_name(const struct reef_import *import, const char *name)
{
    const char *open = strstr(name, " (");
    const char *close = open ? strrchr(open, ')') : NULL;
    bool is_generic = name[0] == 0 || strcmp(name, "Master thread") == 0 || g_str_has_prefix(name, "CUDA[") ||
                      strcmp(name, "Per process metrics") == 0;
    if (!import->plain->is_ours)
        return is_generic ? NULL : reef_loader_text(import->loader, name);
    g_autofree char *inner = close ? g_strndup(open + 2, (size_t)(close - open - 2)) : NULL;
    return inner ? reef_loader_text(import->loader, inner) : NULL;
}

// In an export of ours, a thread's samples follow it as a location of their own.
static bool take_sibling(struct reef_import *import, const struct reef_plain_location *lane, const char *name)
{
    struct reef_plain *plain = import->plain;
    if (!plain->is_ours || last_process(import)->location_count == 0 || !g_str_has_suffix(name, ": samples"))
        return false;
    struct reef_plain_location *thread = reef_plain_location_at(plain, plain->locations->len - 1);
    thread->samples = thread->samples ? thread->samples : g_new(struct reef_plain_location, 1);
    *thread->samples = *lane;
    return true;
}

void reef_import_location(struct reef_import *import, const struct reef_otf2_location *defined)
{
    const struct reef_otf2_definitions *definitions = import->definitions;
    struct reef_plain *plain = import->plain;
    const char *name = reef_otf2_text(definitions, defined->name);
    struct reef_plain_location files = {defined->id, reef_store_find_local(plain->store, defined->id, ".evt"),
                                        .is_cut = defined->events > 0};
    if (take_sibling(import, &files, name))
        return;
    struct reef_location location = {
        .process = import->trace->processes->len - 1,
        .local_id = last_process(import)->location_count++,
        .thread_id = (uint32_t)reef_otf2_number_property(definitions, REEF_OF_LOCATION, defined->id,
                                                         REEF_PROPERTY_THREAD_ID),
        .name = own_name(import, name),
        .cpu_ns =
            reef_otf2_number_property(definitions, REEF_OF_LOCATION, defined->id, REEF_PROPERTY_CPU_TIME),
    };
    location.has_ended = location.cpu_ns > 0;
    if (defined->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
        describe_stream(import, defined, &location);
    else if (defined->type == OTF2_LOCATION_TYPE_METRIC)
        location.kind = REEF_LOCATION_COUNTERS;
    else if (plain->is_ours && g_str_has_prefix(name, "Ranges "))
        location.kind = REEF_LOCATION_RANGES;
    files.stream = location.gpu.stream;
    g_array_append_val(import->trace->locations, location);
    g_array_append_val(plain->locations, files);
    g_hash_table_insert(plain->location_ids, GSIZE_TO_POINTER(defined->id),
                        GUINT_TO_POINTER(plain->locations->len));
}

static uint64_t process_number(const struct reef_import *import, uint32_t group, const char *name)
{
    return reef_otf2_number_property(import->definitions, REEF_OF_GROUP, group, name);
}

static void restore_setup(struct reef_import *import, struct reef_process *process, const char *text)
{
    process->setup = g_array_new(FALSE, FALSE, sizeof(struct reef_fact));
    for (const char *end; (end = strchr(text, '\t')); text = end + 1) {
        const char *equals = memchr(text, '=', (size_t)(end - text));
        unsigned kind = (unsigned)(text[0] - '0');
        if (kind >= REEF_FACT_KINDS || text[1] != ' ' || !equals)
            continue;
        g_autofree char *name = g_strndup(text + 2, (size_t)(equals - text - 2));
        // GLib complains about a backslash at the very end, so the tab comes along.
        g_autofree char *escaped = g_strndup(equals + 1, (size_t)(end - equals));
        g_autofree char *value = g_strcompress(escaped);
        value[MAX(strlen(value), 1) - 1] = 0;
        struct reef_fact fact = {kind, reef_loader_text(import->loader, name),
                                 reef_loader_text(import->loader, value)};
        g_array_append_val(process->setup, fact);
    }
}

void reef_import_process_properties(struct reef_import *import, uint32_t group)
{
    const struct reef_otf2_definitions *definitions = import->definitions;
    struct reef_process *process = last_process(import);
    const char *devices = reef_otf2_text_property(definitions, REEF_OF_GROUP, group, REEF_PROPERTY_DEVICES);
    const char *setup = reef_otf2_text_property(definitions, REEF_OF_GROUP, group, REEF_PROPERTY_SETUP);
    if (!devices)
        return;
    uint64_t first = reef_plain_location_at(import->plain, process->first_location)->id;
    process->status = (struct reef_status){
        .stages = process_number(import, group, REEF_PROPERTY_STAGES),
        .exit_status = process_number(import, group, REEF_PROPERTY_STATUS),
        .cpu_ns = process_number(import, group, REEF_PROPERTY_CPU_TIME),
        .peak_rss =
            reef_otf2_number_property(definitions, REEF_OF_LOCATION, first, REEF_PROPERTY_PEAK_MEMORY),
    };
    process->ending =
        (enum reef_ending)MIN(process_number(import, group, REEF_PROPERTY_ENDING), REEF_STILL_RUNNING);
    process->loss_effects = (unsigned)process_number(import, group, REEF_PROPERTY_LOSS_EFFECTS);
    process->node_gpus = (uint32_t)process_number(import, group, REEF_PROPERTY_NODE_GPUS);
    process->visible_gpus = (uint32_t)process_number(import, group, REEF_PROPERTY_VISIBLE_GPUS);
    process->sampling.rate = process_number(import, group, REEF_PROPERTY_SAMPLE_RATE);
    process->sampling.excluded_ns = process_number(import, group, REEF_PROPERTY_UNSAMPLED);
    if (setup)
        restore_setup(import, process, setup);
    g_auto(GStrv) numbers = g_strsplit(devices, " ", MOST_ORDINALS);
    for (uint32_t ordinal = 0; numbers[ordinal]; ordinal++) {
        uint32_t number = (uint32_t)g_ascii_strtoull(numbers[ordinal], NULL, 10);
        set_ordinal(process, ordinal, number == REEF_NONE ? number : device_by_number(import, number));
    }
}
