// The system tree is the machine, then its nodes, then their devices. Location groups are the ranks, then
// the helpers, then the CUDA contexts.
#include "archive/keyed.h"
#include "viz-export/labels.h"
#include "viz-export/otf2_samples.h"
#include "viz-export/otf2_writer.h"

enum { MACHINE = 0, FIRST_NODE = 1, FIRST_ON_DEVICE = 1 };

struct context {
    struct reef_key key; // process, device and CUDA's context id
    uint32_t group;
};

static struct reef_key context_key(const struct reef_location *location)
{
    return REEF_KEY(location->process, location->gpu.device, location->gpu.context);
}

static uint32_t device_node(const struct reef_trace *trace, uint32_t device)
{
    return FIRST_NODE + trace->nodes->len + device;
}

static void define_tree_node(struct reef_otf2_writer *writer, uint32_t id, OTF2_StringRef name,
                             const char *class, uint32_t parent, OTF2_SystemTreeDomain domain)
{
    REEF_DEFINE(writer, SystemTreeNode, id, name, reef_otf2_string(writer, class), parent);
    REEF_DEFINE(writer, SystemTreeNodeDomain, id, domain);
}

static void define_tree(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    define_tree_node(writer, MACHINE, reef_otf2_string(writer, "Linux"), "machine",
                     OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    reef_otf2_describe_losses(writer, MACHINE);
    for (guint i = 0; i < trace->nodes->len; i++)
        define_tree_node(writer, FIRST_NODE + i, reef_otf2_string(writer, reef_node_at(trace, i)->host),
                         "node", MACHINE, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    for (guint i = 0; i < trace->devices->len; i++) {
        const struct reef_device *device = reef_device_at(trace, i);
        uint32_t id = device_node(trace, i);
        define_tree_node(writer, id, reef_otf2_printf(writer, "%u", device->number), "CUDA Device",
                         FIRST_NODE + device->node, OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
        reef_otf2_describe_device(writer, id, device);
    }
    if (trace->ranked_processes < trace->ranks)
        define_tree_node(
            writer, device_node(trace, trace->devices->len),
            reef_otf2_string(writer, writer->layout->excerpt->view->ranks ? "left out" : "not traced"),
            "node", MACHINE, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
}

static void define_processes(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    for (uint32_t rank = 0; rank < trace->ranks; rank++) {
        const struct reef_process *process = reef_process_of_rank(trace, rank);
        g_autofree char *name = reef_rank_label(trace, reef_excerpt_true_rank(writer->layout->excerpt, rank));
        REEF_DEFINE(writer, LocationGroup, rank, reef_otf2_string(writer, name),
                    OTF2_LOCATION_GROUP_TYPE_PROCESS,
                    process ? FIRST_NODE + process->node : device_node(trace, trace->devices->len),
                    OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (guint i = trace->ranked_processes; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        g_autofree char *name = reef_process_label(trace, process);
        REEF_DEFINE(writer, LocationGroup, reef_otf2_process(writer->layout, i),
                    reef_otf2_string(writer, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
                    FIRST_NODE + process->node, OTF2_UNDEFINED_LOCATION_GROUP);
    }
}

static void define_contexts(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    GHashTable *contexts = writer->contexts;
    g_hash_table_remove_all(contexts);
    uint32_t next = reef_otf2_process(writer->layout, trace->processes->len);
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        struct reef_key key = context_key(location);
        if (!location->is_gpu || reef_keyed_find(contexts, key))
            continue;
        ((struct context *)reef_keyed_ensure(contexts, key, sizeof(struct context)))->group = next;
        struct reef_key first = REEF_KEY(location->process, location->gpu.device, 0, FIRST_ON_DEVICE);
        if (location->kind == REEF_LOCATION_STREAM && !reef_keyed_find(contexts, first))
            ((struct context *)reef_keyed_ensure(contexts, first, sizeof(struct context)))->group = next;
        REEF_DEFINE(writer, LocationGroup, next,
                    reef_otf2_printf(writer, "CUDA Context %u", location->gpu.context),
                    OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, device_node(trace, location->gpu.device),
                    reef_otf2_process(writer->layout, location->process));
        next++;
    }
}

uint32_t reef_otf2_group_on_device(const struct reef_otf2_writer *writer, uint32_t process, uint32_t device)
{
    const struct context *first =
        reef_keyed_find(writer->contexts, REEF_KEY(process, device, 0, FIRST_ON_DEVICE));
    return first ? first->group : reef_otf2_process(writer->layout, process);
}

static void define_locations_of(struct reef_otf2_writer *writer, const struct reef_process *process)
{
    g_auto(GStrv) names = reef_location_labels(writer->trace, process);
    for (uint32_t i = process->first_location; i < process->first_location + process->location_count; i++) {
        const struct reef_location *location = reef_location_at(writer->trace, i);
        uint64_t id = reef_otf2_location(writer->layout, i);
        const struct context *context =
            location->is_gpu ? reef_keyed_find(writer->contexts, context_key(location)) : NULL;
        OTF2_LocationType type = location->kind == REEF_LOCATION_COUNTERS ? OTF2_LOCATION_TYPE_METRIC
                                                                          : OTF2_LOCATION_TYPE_CPU_THREAD;
        const char *name = names[i - process->first_location];
        REEF_DEFINE(writer, Location, id, reef_otf2_string(writer, name),
                    context ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : type, writer->layout->event_counts[i],
                    context ? context->group : (uint32_t)id);
        reef_otf2_define_sample_location(writer, i, name);
    }
}

void reef_otf2_define_system(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    define_tree(writer);
    define_processes(writer);
    define_contexts(writer);
    for (uint32_t rank = 0; rank < trace->ranks; rank++) {
        const struct reef_process *process = reef_process_of_rank(trace, rank);
        if (process)
            define_locations_of(writer, process);
        else
            REEF_DEFINE(writer, Location, rank, reef_otf2_string(writer, "Master thread"),
                        OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
    }
    for (guint i = trace->ranked_processes; i < trace->processes->len; i++)
        define_locations_of(writer, reef_process_at(trace, i));
    reef_otf2_describe_locations(writer);
}
