// A message's flow begins with the call that sends it, and ends with the end of the call that receives it.
#include "viz-export/perfetto/slices.h"

#include "symbols/call_sites.h"
#include "viz-export/clip.h"
#include "viz-export/perfetto/details.h"
#include "viz-export/view_messages.h"

// The flows of messages count from 1.
#define FLOW_OF_LAUNCH(process, correlation) (1ULL << 63 | (uint64_t)(process) << 32 | (correlation))

struct lane {
    struct reef_event enter; // is held back while sends may follow
    bool holds_enter;
    uint32_t depth;
    uint64_t edges; // of slices, so far
    struct reef_traffic traffic;
    GArray *flows; // uint64_t: sent if the Enter is held back, else received
};

struct receive {
    uint32_t location;
    uint64_t edges;
    uint64_t time_ns;
};

struct reef_slices {
    const struct reef_export *export;
    struct reef_packets *packets;
    struct reef_tracks *tracks;
    struct reef_clip *clip;
    struct reef_view_messages *messages;
    struct lane **lanes; // by location
    char **sites;
    uintptr_t sends;
    bool is_cut_off; // so pairs that are still open cannot be told for certain
};

static struct lane *lane_of(struct reef_slices *slices, uint32_t location)
{
    if (!slices->lanes[location]) {
        slices->lanes[location] = g_new0(struct lane, 1);
        slices->lanes[location]->flows = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    }
    return slices->lanes[location];
}

static const char *category_of(enum reef_family family)
{
    static const char *const categories[REEF_FAMILIES] = {
        [REEF_FAMILY_MPI] = "mpi",           [REEF_FAMILY_CUDA_CALL] = "cuda",
        [REEF_FAMILY_KERNEL] = "kernel",     [REEF_FAMILY_MEMSET] = "memset",
        [REEF_FAMILY_GRAPH] = "graph",       [REEF_FAMILY_FAULTS] = "faults",
        [REEF_FAMILY_NCCL] = "nccl",         [REEF_FAMILY_NVTX] = "nvtx",
        [REEF_FAMILY_USER] = "user",         [REEF_FAMILY_KOKKOS] = "kokkos",
        [REEF_FAMILY_COMPILER] = "function", [REEF_FAMILY_OPENMP] = "openmp",
        [REEF_FAMILY_PTHREAD] = "pthread",   [REEF_FAMILY_IO] = "io"};
    return categories[family] ? categories[family] : "other";
}

static void detail_flows(const struct reef_slices *slices, struct lane *lane, bool end)
{
    for (guint i = 0; i < lane->flows->len; i++)
        reef_detail_flow(slices->packets, g_array_index(lane->flows, uint64_t, i), end);
    if (lane->flows->len > 0)
        g_array_set_size(lane->flows, 0);
}

// The nodes of a graph share their launch, so its flow leads on from each to the next.
static void detail_launch(const struct reef_slices *slices, uint32_t id, const struct reef_event *event)
{
    const struct reef_location *location = reef_location_at(slices->export->trace, id);
    uint64_t correlation = reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, REEF_NONE);
    if (correlation != REEF_NONE)
        reef_detail_flow(slices->packets, FLOW_OF_LAUNCH(location->process, correlation),
                         location->is_gpu &&
                             reef_event_attribute(event, REEF_ATTRIBUTE_GRAPH_NODE, REEF_NONE) == REEF_NONE);
}

static void detail_site(const struct reef_slices *slices, uint32_t site)
{
    const struct reef_export *export = slices->export;
    if (site == REEF_NONE)
        return;
    if (!slices->sites[site])
        slices->sites[site] = reef_words_for_line(reef_name_call_site(export->names, export->trace, site));
    reef_detail_text(slices->packets, "Call site", slices->sites[site]);
}

static void release_enter(struct reef_slices *slices, uint32_t location, struct lane *lane)
{
    if (!lane->holds_enter)
        return;
    const struct reef_trace *trace = slices->export->trace;
    const struct reef_event *enter = &lane->enter;
    const struct reef_region *region = reef_region_at(trace, enter->field[REEF_REGION_FIELD]);
    uint64_t track = reef_track_of_location(slices->tracks, location);
    reef_detail_attributes(slices->packets, trace, enter);
    detail_site(slices, enter->site);
    detail_flows(slices, lane, false);
    if (region->launching != REEF_LAUNCHES_NOTHING || reef_location_at(trace, location)->is_gpu)
        detail_launch(slices, location, enter);
    reef_slice_begin(slices->packets, track, enter->time, region->name, category_of(region->family));
    lane->holds_enter = false;
}

// A slice without length, for an end of a flow that cannot go on its call.
static void mark_flow(struct reef_slices *slices, uint32_t location, uint64_t time_ns, uint64_t flow,
                      bool ends)
{
    uint64_t track = reef_track_of_location(slices->tracks, location);
    reef_detail_flow(slices->packets, flow, ends);
    reef_slice_instant(slices->packets, track, time_ns, ends ? "Message received" : "Message sent",
                       "message");
}

static void enter(struct reef_slices *slices, uint32_t location, struct lane *lane,
                  const struct reef_event *event)
{
    release_enter(slices, location, lane);
    for (guint i = 0; i < lane->flows->len; i++)
        mark_flow(slices, location, event->time, g_array_index(lane->flows, uint64_t, i), true);
    g_array_set_size(lane->flows, 0);
    memcpy(&lane->enter, event,
           offsetof(struct reef_event, attributes) + event->attribute_count * sizeof *event->attributes);
    lane->holds_enter = true;
    lane->depth++;
    lane->edges++;
    lane->traffic = (struct reef_traffic){0};
    // With equal times, a launch must come before its work in the file.
    if (reef_region_at(slices->export->trace, event->field[REEF_REGION_FIELD])->family != REEF_FAMILY_MPI)
        release_enter(slices, location, lane);
}

static void leave(struct reef_slices *slices, uint32_t location, struct lane *lane,
                  const struct reef_event *event)
{
    release_enter(slices, location, lane);
    reef_detail_attributes(slices->packets, slices->export->trace, event);
    reef_detail_traffic(slices->packets, slices->export->trace, &lane->traffic);
    detail_flows(slices, lane, true);
    reef_slice_end(slices->packets, reef_track_of_location(slices->tracks, location), event->time);
    lane->depth--;
    lane->edges++;
    lane->traffic = (struct reef_traffic){0};
}

static void begin_copy(struct reef_slices *slices, uint32_t location, const struct reef_event *event)
{
    bool migrates = reef_location_at(slices->export->trace, location)->kind != REEF_LOCATION_STREAM;
    g_autofree char *name =
        g_strdup_printf("%s %s to %s", migrates ? "Migration" : "Copy",
                        reef_memory_name(reef_memory_of(event, REEF_ATTRIBUTE_FROM_MEMORY)),
                        reef_memory_name(reef_memory_of(event, REEF_ATTRIBUTE_TO_MEMORY)));
    uint64_t track = reef_track_of_location(slices->tracks, location);
    reef_detail_number(slices->packets, "Bytes", event->field[REEF_TRANSFER_BYTES]);
    reef_detail_attributes(slices->packets, slices->export->trace, event);
    detail_launch(slices, location, event);
    reef_slice_begin(slices->packets, track, event->time, g_intern_string(name),
                     migrates ? "migration" : "copy");
}

static void write_event(void *context, uint32_t location, struct reef_event *event)
{
    struct reef_slices *slices = context;
    struct lane *lane = lane_of(slices, location);
    bool is_on_gpu = reef_location_at(slices->export->trace, location)->is_gpu;
    if (event->type == REEF_ENTER)
        enter(slices, location, lane, event);
    else if (event->type == REEF_LEAVE)
        leave(slices, location, lane, event);
    else if (event->type == REEF_METRIC)
        reef_counter_value(slices->packets,
                           reef_track_of_counter(slices->tracks, event->field[REEF_METRIC_COUNTER]),
                           event->time, event->field[REEF_METRIC_VALUE]);
    else if (is_on_gpu && (event->type == REEF_RMA_PUT || event->type == REEF_RMA_GET))
        begin_copy(slices, location, event);
    else if (is_on_gpu && event->type == REEF_RMA_COMPLETE_BLOCKING)
        reef_slice_end(slices->packets, reef_track_of_location(slices->tracks, location), event->time);
    else
        reef_traffic_add(&lane->traffic, slices->export->trace, location, event);
}

static void see_pair(void *context, void *send, void *note)
{
    struct reef_slices *slices = context;
    g_autofree struct receive *receive = note;
    uint64_t flow = (uintptr_t)send;
    if (!send || !receive || slices->is_cut_off)
        return;
    struct lane *lane = slices->lanes[receive->location];
    if (lane->edges == receive->edges && lane->depth > 0)
        g_array_append_val(lane->flows, flow);
    else
        mark_flow(slices, receive->location, receive->time_ns, flow, true);
}

// A send's note is its flow.
static void *note_message(struct reef_slices *slices, uint32_t location, const struct reef_event *event)
{
    struct lane *lane = slices->lanes[location];
    if (reef_is_receive(event)) {
        release_enter(slices, location, lane);
        struct receive *receive = g_new(struct receive, 1);
        *receive = (struct receive){location, lane->edges, event->time};
        return receive;
    }
    uint64_t flow = ++slices->sends;
    if (lane->holds_enter)
        g_array_append_val(lane->flows, flow);
    else
        mark_flow(slices, location, event->time, flow, false);
    return (void *)slices->sends;
}

bool reef_slices_see(struct reef_slices *slices, const struct reef_location_reader *reader,
                     struct reef_event *event)
{
    slices->is_cut_off = !reef_clip_pass(slices->clip, reader->id, event);
    if (slices->is_cut_off || event->type == REEF_ENTER || event->type == REEF_LEAVE ||
        reader->location->kind != REEF_LOCATION_THREAD)
        return !slices->is_cut_off;
    bool is_shown =
        event->time >= slices->export->view->from_ns && (reef_is_send(event) || reef_is_receive(event));
    reef_view_messages_see(slices->messages, reader, event,
                           is_shown ? note_message(slices, reader->id, event) : NULL);
    return true;
}

struct reef_slices *reef_slices_new(const struct reef_export *export, struct reef_packets *packets,
                                    struct reef_tracks *tracks)
{
    const struct reef_trace *trace = export->trace;
    struct reef_slices *slices = g_new(struct reef_slices, 1);
    *slices =
        (struct reef_slices){.export = export,
                             .packets = packets,
                             .tracks = tracks,
                             .clip = reef_clip_new(export, 0, trace->locations->len, write_event, slices),
                             .messages = reef_view_messages_new(trace, export->view, see_pair, slices),
                             .lanes = g_new0(struct lane *, trace->locations->len),
                             .sites = g_new0(char *, trace->sites->len)};
    return slices;
}

void reef_slices_free(struct reef_slices *slices)
{
    reef_view_messages_finish(slices->messages);
    reef_clip_free(slices->clip);
    for (guint i = 0; i < slices->export->trace->locations->len; i++) {
        if (slices->lanes[i])
            g_array_unref(slices->lanes[i]->flows);
        g_free(slices->lanes[i]);
    }
    for (guint i = 0; i < slices->export->trace->sites->len; i++)
        g_free(slices->sites[i]);
    g_free(slices->lanes);
    g_free(slices->sites);
    g_free(slices);
}
