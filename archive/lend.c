#include "archive/lend.h"

#include "archive/load.h"
#include "archive/plain/plain.h"
#include "archive/relay.h"

struct lending {
    const struct reef_trace *trace;
    const struct reef_view *view;
};

static void put_frames(GByteArray *parcel, const struct reef_trace *trace, const struct reef_frame_list *list)
{
    struct reef_frame_list copy = {0};
    GArray *places = g_array_set_size(reef_frame_places(&copy), reef_frame_count(list));
    struct reef_frame_cursor frames = {&trace->frame_shelf, .list = list};
    for (guint i = 0; i < places->len; i++)
        g_array_index(places, struct reef_frame_place, i) = reef_frame_at(&frames, i);
    reef_put_array(parcel, places);
    reef_frame_list_clear(&copy);
}

static bool put_process(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                        GError **error)
{
    (void)reading;
    (void)error;
    const struct lending *lending = context;
    const struct reef_trace *trace = lending->trace;
    const struct reef_process *process = reef_process_at(trace, index);
    if (reef_is_chief() || !reef_view_has_process(lending->view, trace, index))
        return true;
    for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
         id++) {
        put_frames(parcel, trace, &reef_location_at(trace, id)->frames);
        const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, id);
        reef_put_number(parcel, thread != NULL);
        if (thread)
            put_frames(parcel, trace, &thread->frames);
    }
    for (int kind = 0; kind < REEF_REF_KINDS; kind++)
        reef_put_block(parcel, process->maps[kind].ids, process->maps[kind].count * sizeof(uint32_t));
    reef_sampling_put_modules(&process->sampling, parcel);
    for (guint i = 0; process->live_frames && i < process->live_frames->len; i++) {
        GBytes *frame = process->live_frames->pdata[i];
        reef_put_block(parcel, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
    }
    return true;
}

static bool take_process(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    (void)error;
    const struct reef_trace *trace = ((const struct lending *)context)->trace;
    struct reef_process *process = reef_process_at(trace, index);
    if (process->is_readable || reef_bytes_left(bytes) == 0)
        return true;
    process->is_readable = true;
    for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
         id++) {
        struct reef_location *location = reef_location_at(trace, id);
        reef_take_array(bytes, reef_frame_places(&location->frames));
        if (reef_take_number(bytes))
            reef_take_array(
                bytes,
                reef_frame_places(&reef_sampling_add_thread(&process->sampling, location->local_id)->frames));
    }
    struct reef_id_map maps[REEF_REF_KINDS];
    for (int kind = 0; kind < REEF_REF_KINDS; kind++) {
        struct reef_bytes ids = reef_take_block(bytes);
        maps[kind].count = (uint32_t)(reef_bytes_left(&ids) / sizeof(uint32_t));
        maps[kind].ids = memcpy(g_malloc(reef_bytes_left(&ids) + 1), ids.at, reef_bytes_left(&ids));
    }
    process->maps = reef_shared_id_maps(trace, maps);
    reef_sampling_take_modules(&process->sampling, trace, bytes);
    while (reef_bytes_left(bytes) > 0) {
        struct reef_bytes frame = reef_take_block(bytes);
        reef_add_live_frame(process, frame.at, reef_bytes_left(&frame));
    }
    return true;
}

void reef_lend_to_chief(const struct reef_trace *trace, const struct reef_view *view)
{
    if (reef_crew_size() == 1)
        return;
    if (!trace->plain)
        reef_relay(&(struct reef_relay){NULL, 1, trace->processes->len, true, &(struct lending){trace, view},
                                        put_process, .take = take_process},
                   NULL);
    else if (reef_is_chief())
        reef_plain_make_readable(trace, view, (struct reef_share){0, trace->processes->len});
}
