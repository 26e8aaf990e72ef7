#include "viz-export/perfetto/tracks.h"

#include "viz-export/labels.h"

// Past the largest of Linux.
enum { FIRST_SPARE_ID = (1 << 22) + 1 };

struct process_track {
    uint64_t track;
    uint32_t pid;
    char **labels; // of its locations
};

struct reef_tracks {
    const struct reef_trace *trace;
    struct reef_packets *packets;
    struct process_track *processes;
    uint64_t *locations;
    uint64_t *counters;
    GHashTable *taken_ids;
    uint32_t spare_id;
};

struct reef_tracks *reef_tracks_new(const struct reef_trace *trace, struct reef_packets *packets)
{
    struct reef_tracks *tracks = g_new(struct reef_tracks, 1);
    *tracks = (struct reef_tracks){trace,
                                   packets,
                                   g_new0(struct process_track, trace->processes->len),
                                   g_new0(uint64_t, trace->locations->len),
                                   g_new0(uint64_t, trace->counters->len),
                                   g_hash_table_new(NULL, NULL),
                                   FIRST_SPARE_ID};
    return tracks;
}

void reef_tracks_free(struct reef_tracks *tracks)
{
    for (guint i = 0; i < tracks->trace->processes->len; i++)
        g_strfreev(tracks->processes[i].labels);
    g_free(tracks->processes);
    g_free(tracks->locations);
    g_free(tracks->counters);
    g_hash_table_unref(tracks->taken_ids);
    g_free(tracks);
}

// Perfetto knows one machine, but a job's nodes use the same ids.
static uint32_t unique_id(struct reef_tracks *tracks, uint32_t id)
{
    bool is_free = id > 0 && id < FIRST_SPARE_ID && g_hash_table_add(tracks->taken_ids, GUINT_TO_POINTER(id));
    return is_free ? id : tracks->spare_id++;
}

static const struct process_track *track_of_process(struct reef_tracks *tracks, uint32_t index)
{
    struct process_track *known = &tracks->processes[index];
    if (!known->track) {
        const struct reef_process *process = reef_process_at(tracks->trace, index);
        g_autofree char *name = reef_process_label(tracks->trace, process);
        known->pid = unique_id(tracks, process->pid);
        known->labels = reef_location_labels(tracks->trace, process);
        known->track = reef_process_track(tracks->packets, known->pid, name,
                                          reef_node_at(tracks->trace, process->node)->host);
    }
    return known;
}

static uint32_t position_in_process(const struct reef_trace *trace, uint32_t location)
{
    return location - reef_process_at(trace, reef_location_at(trace, location)->process)->first_location;
}

uint64_t reef_track_of_location(struct reef_tracks *tracks, uint32_t id)
{
    uint64_t *track = &tracks->locations[id];
    if (*track)
        return *track;
    const struct reef_location *location = reef_location_at(tracks->trace, id);
    const struct process_track *process = track_of_process(tracks, location->process);
    uint32_t position = position_in_process(tracks->trace, id);
    if (location->kind != REEF_LOCATION_THREAD)
        return *track = reef_slice_track(tracks->packets, process->track, process->labels[position]);
    uint32_t tid = position == 0 ? process->pid : unique_id(tracks, location->thread_id);
    return *track = reef_thread_track(tracks->packets, process->pid, tid, process->labels[position]);
}

uint64_t reef_track_of_counter(struct reef_tracks *tracks, uint32_t id)
{
    uint64_t *track = &tracks->counters[id];
    if (*track)
        return *track;
    const struct reef_counter *counter = reef_counter_at(tracks->trace, id);
    const struct process_track *process = track_of_process(tracks, counter->process);
    const struct reef_location *location = reef_location_at(tracks->trace, counter->location);
    g_autoptr(GString) name = g_string_new(counter->name);
    if (counter->device != REEF_NONE)
        g_string_append_printf(name, " (GPU %u)", reef_device_at(tracks->trace, counter->device)->number);
    else if (location->kind == REEF_LOCATION_THREAD && location->process == counter->process)
        g_string_append_printf(name, " (%s)",
                               process->labels[position_in_process(tracks->trace, counter->location)]);
    return *track = reef_counter_track(tracks->packets, process->track, name->str, counter->unit);
}

uint64_t reef_track_beside(struct reef_tracks *tracks, uint32_t location, const char *purpose)
{
    const struct process_track *process =
        track_of_process(tracks, reef_location_at(tracks->trace, location)->process);
    g_autofree char *name =
        g_strdup_printf("%.*s: %s", REEF_LONGEST_SIDE_LABEL,
                        process->labels[position_in_process(tracks->trace, location)], purpose);
    return reef_slice_track(tracks->packets, process->track, name);
}
