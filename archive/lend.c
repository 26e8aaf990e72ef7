#include "archive/lend.h"

#include "archive/load.h"
#include "archive/plain/plain.h"
#include "archive/relay.h"

struct lending {
    const struct reef_trace *trace;
    const struct reef_view *view;
};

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
        reef_put_array(parcel, reef_location_at(trace, id)->frames);
        const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, id);
        reef_put_number(parcel, thread != NULL);
        if (thread)
            reef_put_array(parcel, thread->frames);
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
        g_clear_pointer(&location->frames, g_array_unref); // the empty one that others share
        reef_take_array(bytes, reef_ensure_frames(location));
        if (reef_take_number(bytes))
            reef_take_array(bytes, reef_sampling_add_thread(&process->sampling, location->local_id)->frames);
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
