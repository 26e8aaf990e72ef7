#include "viz-export/otf2_events.h"

#include "archive/timeline.h"
#include "viz-export/clip.h"
#include "viz-export/otf2_mend.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct process_files {
    struct reef_otf2_layout *layout;
    uint32_t first_location;
    struct reef_event_file *files;
    GError *error;
};

// An NCCL communicator is exported as a group of processes. For a rank that left no trace, the first stands
// in.
static void renumber_nccl_rank(const struct reef_trace *trace, uint64_t window, uint64_t *rank)
{
    const struct reef_comm *comm = reef_comm_of_window(trace, window);
    if (comm->kind == REEF_COMM_NCCL && *rank != REEF_NONE)
        *rank = GPOINTER_TO_UINT(g_hash_table_lookup(comm->nccl.positions, GUINT_TO_POINTER(*rank)));
}

static void renumber(struct reef_otf2_layout *layout, struct reef_event *event)
{
    enum { SYNCED_GROUP = 2 };
    uint64_t *field = event->field;
    switch (event->type) {
    case REEF_ENTER:
        if (field[REEF_REGION_FIELD] == layout->trace->lost_region)
            layout->uses_lost_region = true;
        if (event->site != REEF_NONE)
            reef_event_put(event, (struct reef_attribute){REEF_ATTRIBUTE_CALL_SITE,
                                                          OTF2_TYPE_SOURCE_CODE_LOCATION, event->site});
        break;
    case REEF_RMA_GROUP_SYNC:
        field[SYNCED_GROUP] += layout->first_group;
        break;
    case REEF_METRIC:
        field[REEF_METRIC_COUNTER] += layout->first_counter;
        break;
    case REEF_RMA_PUT:
        renumber_nccl_rank(layout->trace, field[REEF_TRANSFER_WINDOW], &field[REEF_TRANSFER_REMOTE]);
        break;
    case REEF_RMA_COLLECTIVE_END:
        renumber_nccl_rank(layout->trace, field[REEF_WINDOW_COLLECTIVE_WINDOW],
                           &field[REEF_WINDOW_COLLECTIVE_ROOT]);
        break;
    default:
        break;
    }
}

// Older Score-P creates its GPUs' windows by events, which the definitions that we write rule out.
static bool is_unwanted(const struct reef_trace *trace, const struct reef_event *event)
{
    return (event->type == REEF_RMA_WIN_CREATE || event->type == REEF_RMA_WIN_DESTROY) &&
           reef_comm_of_window(trace, event->field[REEF_WINDOW_FIELD])->kind == REEF_COMM_GPU;
}

static void write_event(void *context, uint32_t location, struct reef_event *event)
{
    struct process_files *open = context;
    reef_excerpt_translate(open->layout->excerpt, location, event);
    renumber(open->layout, event);
    if (!open->error)
        reef_event_file_add(&open->files[location - open->first_location], event, &open->error);
}

static void read_process(const struct reef_otf2_events *events, struct reef_reading *reading,
                         const struct reef_process *process, struct reef_damage *damage,
                         struct process_files *open)
{
    uint32_t first = process->first_location;
    g_autofree uint64_t *numbers = g_new0(uint64_t, process->location_count);
    struct reef_mender *mender = reef_mender_new(reading->trace, write_event, open);
    struct reef_clip *clip =
        reef_clip_new(events->export, first, process->location_count, reef_mender_pass, mender);
    struct reef_timeline *timeline = reef_timeline_new(reading, first, process->location_count, damage);
    const struct reef_location_reader *reader;
    for (struct reef_event *event;
         !open->error && !*events->is_called_off && (event = reef_timeline_next(timeline, &reader));) {
        uint64_t number = numbers[reader->id - first]++;
        if (reef_lacks_its_call(reader, event) || is_unwanted(reading->trace, event))
            continue;
        if (!events->loose_ends)
            reef_mender_pass(mender, reader->id, event);
        else if (reef_tie_up(events->loose_ends, reader->id, number, event) &&
                 reef_excerpt_can_hold(events->layout->excerpt, reader->id, event) &&
                 !reef_clip_pass(clip, reader->id, event))
            break;
    }
    reef_timeline_free(timeline);
    reef_clip_free(clip);
    reef_mender_free(mender);
}

bool reef_otf2_write_events(const struct reef_otf2_events *events, struct reef_reading *reading,
                            uint32_t index, struct reef_damage *damage, GError **error)
{
    struct reef_otf2_layout *layout = events->layout;
    const struct reef_process *process = reef_process_at(reading->trace, index);
    uint32_t first_in_excerpt = reef_excerpt_location(layout->excerpt, process->first_location);
    g_autofree struct reef_event_file *files = g_new(struct reef_event_file, process->location_count);
    for (uint32_t i = 0; i < process->location_count; i++)
        reef_event_file_start(&files[i], events->sink, reef_otf2_location(layout, first_in_excerpt + i));

    struct process_files open = {layout, process->first_location, files, NULL};
    read_process(events, reading, process, damage, &open);
    for (uint32_t i = 0; i < process->location_count; i++) {
        layout->event_counts[first_in_excerpt + i] = files[i].events;
        reef_event_file_finish(&files[i], open.error ? NULL : &open.error);
    }
    if (open.error)
        g_propagate_error(error, open.error);
    return !open.error;
}
