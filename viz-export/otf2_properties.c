// What OTF2 has no field for goes into properties, so that an export gives the answers of its trace.
#include "analyzer/words.h"
#include "archive/plain/properties.h"
#include "archive/setup.h"
#include "symbols/call_sites.h"
#include "viz-export/otf2_writer.h"

#include <inttypes.h>

#define NUMBER(value) OTF2_TYPE_UINT64, ((OTF2_AttributeValue){.uint64 = (value)})
#define PROPERTY(kind, id, name, ...) \
    REEF_DEFINE(writer, kind##Property, id, reef_otf2_string(writer, name), __VA_ARGS__)

void reef_otf2_describe_device(struct reef_otf2_writer *writer, uint32_t id, const struct reef_device *device)
{
    PROPERTY(SystemTreeNode, id, "Name", REEF_STRING_VALUE(writer, device->name));
    PROPERTY(SystemTreeNode, id, "UUID", REEF_STRING_VALUE(writer, device->uuid));
    if (device->multiprocessors == 0)
        return;
    PROPERTY(SystemTreeNode, id, REEF_PROPERTY_MULTIPROCESSORS, NUMBER(device->multiprocessors));
    PROPERTY(SystemTreeNode, id, REEF_PROPERTY_WARPS, NUMBER(device->warps_per_multiprocessor));
    PROPERTY(SystemTreeNode, id, REEF_PROPERTY_WARP_SIZE, NUMBER(device->warp_size));
}

// No text may span two chunks.
static const char *shortened(GString *text)
{
    return g_string_truncate(text, OTF2_CHUNK_SIZE_MIN / 4)->str;
}

// Among the losses, so that no report on a view passes for one on the run.
static void describe_view(struct reef_otf2_writer *writer, uint32_t machine)
{
    const struct reef_excerpt *excerpt = writer->layout->excerpt;
    const struct reef_view *view = excerpt->view;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u 1 0 view this is only a view of its run", REEF_NONE);
    if (view->ranks) {
        g_autofree char *ranks = reef_words_for_ranks(view->ranks);
        g_string_append_printf(text, ": %s of %u%s", ranks, excerpt->whole->ranks,
                               excerpt->renumbers_ranks ? ", numbered from 0 here" : "");
    }
    if (reef_view_has_window(view)) {
        g_autofree char *from = reef_words_for_time(view->from_ns);
        g_autofree char *until = reef_words_for_time(reef_view_end(view, excerpt->whole));
        g_autofree char *all = reef_words_for_time(excerpt->whole->duration_ns);
        g_string_append_printf(text, "%s from %s to %s of %s", view->ranks ? "," : ":", from, until, all);
        g_string_append(text, "; the ranks' CPU time and peak memory are those of all of it");
    }
    PROPERTY(SystemTreeNode, machine, REEF_PROPERTY_LOSS, REEF_STRING_VALUE(writer, shortened(text)));
}

void reef_otf2_describe_losses(struct reef_otf2_writer *writer, uint32_t machine)
{
    const struct reef_excerpt *excerpt = writer->layout->excerpt;
    const GArray *losses = writer->layout->losses;
    if (!reef_view_is_whole(excerpt->view))
        describe_view(writer, machine);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < losses->len; i++) {
        const struct reef_loss *loss = &g_array_index(losses, struct reef_loss, i);
        uint32_t rank = excerpt->renumbers_ranks ? reef_view_position(excerpt->view, loss->rank) : loss->rank;
        g_string_printf(text, "%u %" PRIu64 " %d %s %s", rank, loss->count, loss->spoils, loss->kind,
                        loss->text);
        if (loss->rank == REEF_NONE || reef_process_of_rank(writer->trace, rank))
            PROPERTY(SystemTreeNode, machine, REEF_PROPERTY_LOSS, REEF_STRING_VALUE(writer, shortened(text)));
    }
}

static void describe_setup(struct reef_otf2_writer *writer, uint32_t id, const struct reef_process *process)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; process->setup && i < process->setup->len; i++) {
        const struct reef_fact *fact = &g_array_index(process->setup, struct reef_fact, i);
        g_autofree char *value = g_strescape(fact->value, NULL);
        g_string_append_printf(text, "%d %s=%s\t", (int)fact->kind, fact->name, value);
    }
    if (text->len > 0)
        PROPERTY(LocationGroup, id, REEF_PROPERTY_SETUP, REEF_STRING_VALUE(writer, shortened(text)));
    if (process->node_gpus == 0 && process->visible_gpus == 0)
        return;
    PROPERTY(LocationGroup, id, REEF_PROPERTY_NODE_GPUS, NUMBER(process->node_gpus));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_VISIBLE_GPUS, NUMBER(process->visible_gpus));
}

static void describe_process(struct reef_otf2_writer *writer, uint32_t id, const struct reef_process *process)
{
    g_autoptr(GString) devices = g_string_new(NULL);
    for (uint32_t ordinal = 0; ordinal < process->devices.count; ordinal++) {
        uint32_t device = process->devices.ids[ordinal];
        g_string_append_printf(
            devices, ordinal ? " %u" : "%u",
            device == REEF_NONE ? device : reef_device_at(writer->layout->excerpt->whole, device)->number);
    }
    PROPERTY(LocationGroup, id, REEF_PROPERTY_DEVICES, REEF_STRING_VALUE(writer, devices->str));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_CPU_TIME, NUMBER(process->status.cpu_ns));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_ENDING, NUMBER(process->ending));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_STAGES, NUMBER(process->status.stages));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_STATUS, NUMBER(process->status.exit_status));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_LOSS_EFFECTS, NUMBER(process->loss_effects));
    describe_setup(writer, id, process);
    // The CPU time that a window leaves out would count as not sampled.
    if (process->sampling.rate == 0 || !reef_view_is_whole(writer->layout->excerpt->view))
        return;
    PROPERTY(LocationGroup, id, REEF_PROPERTY_SAMPLE_RATE, NUMBER(process->sampling.rate));
    PROPERTY(LocationGroup, id, REEF_PROPERTY_UNSAMPLED, NUMBER(process->sampling.excluded_ns));
}

void reef_otf2_describe_locations(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        const struct reef_process *process = reef_process_at(trace, location->process);
        uint64_t id = reef_otf2_location(writer->layout, i);
        if (location->gpu.is_default)
            PROPERTY(Location, id, "CUDA_NULL_STREAM", REEF_STRING_VALUE(writer, "yes"));
        if (location->thread_id)
            PROPERTY(Location, id, REEF_PROPERTY_THREAD_ID, NUMBER(location->thread_id));
        if (location->has_ended)
            PROPERTY(Location, id, REEF_PROPERTY_CPU_TIME, NUMBER(location->cpu_ns));
        if (i != process->first_location)
            continue;
        if (process->status.peak_rss)
            PROPERTY(Location, id, REEF_PROPERTY_PEAK_MEMORY, NUMBER(process->status.peak_rss));
        describe_process(writer, reef_otf2_process(writer->layout, location->process), process);
    }
}

void reef_otf2_describe_call_sites(struct reef_otf2_writer *writer)
{
    for (guint id = 0; id < writer->trace->sites->len; id++) {
        const struct reef_function *function =
            reef_name_call_site(writer->layout->names, writer->layout->excerpt->whole, id)->function;
        g_autoptr(GString) name = g_string_new(function->name);
        REEF_DEFINE(writer, CallingContext, id, reef_site_at(writer->trace, id)->region, id,
                    OTF2_UNDEFINED_CALLING_CONTEXT);
        PROPERTY(CallingContext, id, REEF_PROPERTY_FUNCTION, REEF_STRING_VALUE(writer, shortened(name)));
        PROPERTY(CallingContext, id, REEF_PROPERTY_MODULE, REEF_STRING_VALUE(writer, function->module));
    }
}
