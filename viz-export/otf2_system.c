// The system tree is the machine, then its nodes, then their devices. Location groups are the ranks, then
// the helpers, then the CUDA contexts.
#include "archive/keyed.h"
#include "viz-export/otf2_writer.h"

enum { MACHINE = 0, FIRST_NODE = 1 };

struct context {
    struct reef_key key; // process and CUDA's context id
    uint32_t group;
};

static uint32_t device_node(const struct reef_trace *trace, uint32_t device)
{
    return FIRST_NODE + trace->nodes->len + device;
}

// Under CUDA_VISIBLE_DEVICES every rank may call its own GPU number 0.
static uint32_t *number_devices(const struct reef_trace *trace)
{
    uint32_t *numbers = g_new(uint32_t, trace->devices->len + 1);
    g_autoptr(GHashTable) taken = reef_keyed_new(g_free);
    for (guint i = 0; i < trace->devices->len; i++) {
        const struct reef_device *device = reef_device_at(trace, i);
        for (numbers[i] = device->ordinal; reef_keyed_find(taken, REEF_KEY(device->node, numbers[i]));)
            numbers[i]++;
        reef_keyed_ensure(taken, REEF_KEY(device->node, numbers[i]), sizeof(struct reef_key));
    }
    return numbers;
}

static void define_tree_node(struct reef_otf2_writer *writer, uint32_t id, OTF2_StringRef name,
                             const char *class, uint32_t parent, OTF2_SystemTreeDomain domain)
{
    REEF_DEFINE(writer, SystemTreeNode, id, name, reef_otf2_string(writer, class), parent);
    REEF_DEFINE(writer, SystemTreeNodeDomain, id, domain);
}

static void define_tree(struct reef_otf2_writer *writer, const uint32_t *device_numbers)
{
    const struct reef_trace *trace = writer->trace;
    define_tree_node(writer, MACHINE, reef_otf2_string(writer, "Linux"), "machine",
                     OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    for (guint i = 0; i < trace->nodes->len; i++)
        define_tree_node(writer, FIRST_NODE + i, reef_otf2_string(writer, reef_node_at(trace, i)->host),
                         "node", MACHINE, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    for (guint i = 0; i < trace->devices->len; i++) {
        const struct reef_device *device = reef_device_at(trace, i);
        uint32_t id = device_node(trace, i);
        define_tree_node(writer, id, reef_otf2_printf(writer, "%u", device_numbers[i]), "CUDA Device",
                         FIRST_NODE + device->node, OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
        REEF_DEFINE(writer, SystemTreeNodeProperty, id, reef_otf2_string(writer, "Name"),
                    REEF_STRING_VALUE(writer, device->name));
        REEF_DEFINE(writer, SystemTreeNodeProperty, id, reef_otf2_string(writer, "UUID"),
                    REEF_STRING_VALUE(writer, device->uuid));
    }
    if (trace->ranked_processes < trace->ranks)
        define_tree_node(writer, device_node(trace, trace->devices->len),
                         reef_otf2_string(writer, "not traced"), "node", MACHINE,
                         OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
}

static void define_processes(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    for (uint32_t rank = 0; rank < trace->ranks; rank++) {
        const struct reef_process *process = reef_process_of_rank(trace, rank);
        REEF_DEFINE(writer, LocationGroup, rank,
                    reef_otf2_printf(writer, trace->uses_mpi ? "MPI Rank %u" : "Process %u", rank),
                    OTF2_LOCATION_GROUP_TYPE_PROCESS,
                    process ? FIRST_NODE + process->node : device_node(trace, trace->devices->len),
                    OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (guint i = trace->ranked_processes; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        g_autofree char *program =
            g_path_get_basename(reef_string_at(trace, g_array_index(process->command, uint32_t, 0)));
        REEF_DEFINE(writer, LocationGroup, reef_otf2_process(writer->layout, i),
                    reef_otf2_printf(writer, "Helper %u (%s)", process->pid, program),
                    OTF2_LOCATION_GROUP_TYPE_PROCESS, FIRST_NODE + process->node,
                    OTF2_UNDEFINED_LOCATION_GROUP);
    }
}

static GHashTable *define_contexts(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    GHashTable *contexts = reef_keyed_new(g_free);
    uint32_t next = reef_otf2_process(writer->layout, trace->processes->len);
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        struct reef_key key = REEF_KEY(location->process, location->gpu.context);
        if (!location->is_gpu || reef_keyed_find(contexts, key))
            continue;
        ((struct context *)reef_keyed_ensure(contexts, key, sizeof(struct context)))->group = next;
        REEF_DEFINE(writer, LocationGroup, next,
                    reef_otf2_printf(writer, "CUDA Context %u", location->gpu.context),
                    OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, device_node(trace, location->gpu.device),
                    reef_otf2_process(writer->layout, location->process));
        next++;
    }
    return contexts;
}

static OTF2_StringRef stream_name(struct reef_otf2_writer *writer, const struct reef_location *location,
                                  uint32_t device)
{
    if (location->gpu.lane == 0)
        return reef_otf2_printf(writer, "CUDA[%u:%u]", device, location->gpu.stream);
    return reef_otf2_printf(writer, "CUDA[%u:%u] lane %u", device, location->gpu.stream,
                            location->gpu.lane + 1);
}

static void define_locations_of(struct reef_otf2_writer *writer, const struct reef_process *process,
                                GHashTable *contexts, const uint32_t *device_numbers)
{
    uint32_t threads = 0;
    for (uint32_t i = process->first_location; i < process->first_location + process->location_count; i++) {
        const struct reef_location *location = reef_location_at(writer->trace, i);
        uint64_t id = reef_otf2_location(writer->layout, i);
        uint64_t events = writer->layout->event_counts[i];
        if (location->is_gpu) {
            const struct context *context =
                reef_keyed_find(contexts, REEF_KEY(location->process, location->gpu.context));
            REEF_DEFINE(writer, Location, id,
                        stream_name(writer, location, device_numbers[location->gpu.device]),
                        OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, events, context->group);
        } else {
            OTF2_StringRef name = threads ? reef_otf2_printf(writer, "Pthread thread %u", threads)
                                          : reef_otf2_string(writer, "Master thread");
            REEF_DEFINE(writer, Location, id, name, OTF2_LOCATION_TYPE_CPU_THREAD, events, (uint32_t)id);
            threads++;
        }
    }
}

static void define_properties(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        const struct reef_process *process = reef_process_at(trace, location->process);
        uint64_t id = reef_otf2_location(writer->layout, i);
        if (location->gpu.is_default)
            REEF_DEFINE(writer, LocationProperty, id, reef_otf2_string(writer, "CUDA_NULL_STREAM"),
                        REEF_STRING_VALUE(writer, "yes"));
        if (location->has_ended)
            REEF_DEFINE(writer, LocationProperty, id, reef_otf2_string(writer, "CPU time (ns)"),
                        OTF2_TYPE_UINT64, (OTF2_AttributeValue){.uint64 = location->cpu_ns});
        if (i == process->first_location)
            REEF_DEFINE(writer, LocationProperty, id,
                        reef_otf2_string(writer, "Peak memory of the process (bytes)"), OTF2_TYPE_UINT64,
                        (OTF2_AttributeValue){.uint64 = process->status.peak_rss});
    }
}

void reef_otf2_define_system(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    g_autofree uint32_t *device_numbers = number_devices(trace);
    define_tree(writer, device_numbers);
    define_processes(writer);
    g_autoptr(GHashTable) contexts = define_contexts(writer);
    for (uint32_t rank = 0; rank < trace->ranks; rank++) {
        const struct reef_process *process = reef_process_of_rank(trace, rank);
        if (process)
            define_locations_of(writer, process, contexts, device_numbers);
        else
            REEF_DEFINE(writer, Location, rank, reef_otf2_string(writer, "Master thread"),
                        OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
    }
    for (guint i = trace->ranked_processes; i < trace->processes->len; i++)
        define_locations_of(writer, reef_process_at(trace, i), contexts, device_numbers);
    define_properties(writer);
}
