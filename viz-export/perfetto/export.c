#include "viz-export/perfetto/export.h"

#include "archive/lend.h"
#include "archive/progress.h"
#include "archive/timeline.h"
#include "viz-export/chosen_marks.h"
#include "viz-export/perfetto/slices.h"
#include "viz-export/sample_lane.h"

struct writing {
    const struct reef_export *export;
    struct reef_packets *packets;
    struct reef_tracks *tracks;
    struct reef_reading *reading;
    GArray *locations;
    struct reef_damage *damage;
};

struct sample_track {
    const struct writing *writing;
    uint32_t location;
    uint64_t track;
};

static bool is_called_off(const struct writing *writing)
{
    uint64_t most_bytes = writing->export->most_bytes;
    FILE *out = writing->packets->out;
    return (most_bytes > 0 && writing->packets->bytes > most_bytes) || (out && ferror_unlocked(out));
}

static void write_events(const struct writing *writing)
{
    struct reef_slices *slices = reef_slices_new(writing->export, writing->packets, writing->tracks);
    struct reef_timeline *timeline = reef_timeline_of(writing->reading, writing->locations, writing->damage);
    const struct reef_location_reader *reader;
    for (struct reef_event *event;
         !is_called_off(writing) && (event = reef_timeline_next(timeline, &reader));)
        if (!reef_slices_see(slices, reader, event))
            break;
    reef_timeline_free(timeline);
    reef_slices_free(slices);
}

static void write_sampled(void *context, enum reef_record type, const struct reef_function *function,
                          uint64_t time_ns)
{
    struct sample_track *samples = context;
    if (!samples->track)
        samples->track = reef_track_beside(samples->writing->tracks, samples->location, "samples");
    if (type == REEF_ENTER)
        reef_slice_begin(samples->writing->packets, samples->track, time_ns, function->name, "sample");
    else
        reef_slice_end(samples->writing->packets, samples->track, time_ns);
}

static void write_samples(const struct writing *writing)
{
    for (guint i = 0; i < writing->locations->len && !is_called_off(writing); i++) {
        struct sample_track samples = {writing, g_array_index(writing->locations, uint32_t, i), 0};
        struct reef_sample_lane lane = {
            writing->reading, writing->export->names, writing->export->view, write_sampled, &samples, NULL};
        reef_read_sampled_regions(&lane, samples.location, writing->damage);
    }
}

static void write_marks(const struct writing *writing, const GArray *marks)
{
    const struct reef_trace *trace = writing->export->trace;
    g_autofree uint64_t(*tracks)[2] = g_malloc0_n(trace->locations->len, sizeof *tracks);
    for (guint i = 0; i < marks->len; i++) {
        const struct reef_mark *mark = &g_array_index(marks, struct reef_mark, i);
        bool is_wait = mark->kind != REEF_MARK_CRITICAL_PATH;
        uint64_t *track = &tracks[mark->location][is_wait];
        if (!*track)
            *track = reef_track_beside(writing->tracks, mark->location, is_wait ? "waits" : "critical path");
        g_autofree char *cause = reef_words_for_mark(trace, mark);
        if (is_wait)
            reef_detail_text(writing->packets, "Cause", cause);
        reef_slice_begin(writing->packets, *track, mark->begin_ns, reef_mark_name(mark->kind),
                         is_wait ? "wait" : "critical_path");
        reef_slice_end(writing->packets, *track, mark->end_ns);
    }
}

static void write_all(struct reef_export *export, FILE *out)
{
    const struct reef_trace *trace = export->trace;
    REEF_READING_STAGE(out ? "Writing" : "Measuring", trace, 1);
    struct reef_packets *packets = reef_packets_new(out);
    g_autoptr(GArray) locations = reef_view_locations(export->view, trace, false);
    // Only whether there is any counts here, so all of it goes to the first process.
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len + 1);
    struct writing writing = {export,    packets, reef_tracks_new(trace, packets), reef_reading_new(trace),
                              locations, damage};
    // Perfetto orders processes as they first appear.
    for (guint i = 0; i < trace->processes->len; i++)
        if (reef_view_has_process(export->view, trace, i))
            reef_track_of_location(writing.tracks, reef_process_at(trace, i)->first_location);
    write_events(&writing);
    write_samples(&writing);
    export->events = packets->events;
    if (export->marks)
        write_marks(&writing, export->marks);
    reef_packets_flush(packets);

    g_autoptr(GArray) losses = reef_all_losses(trace, damage);
    reef_names_add_losses(export->names, losses);
    export->has_losses = losses->len > 0;
    export->bytes = packets->bytes;
    reef_reading_free(writing.reading);
    reef_tracks_free(writing.tracks);
    reef_packets_free(packets);
}

// The packets build on each other, so one thread of the chief writes them all.
void reef_export_perfetto(struct reef_export *export, FILE *out)
{
    reef_lend_to_chief(export->trace, export->view);
    export->bytes = 0;
    if (reef_is_chief())
        write_all(export, out);
    reef_crew_sum(&export->bytes, 1);
}
