#include "archive/location_reader.h"

#include "archive/location_mending.h"
#include "archive/location_window.h"
#include "archive/plain/quick_source.h"
#include "archive/quick_decode.h"
#include "archive/stamps_ahead.h"

struct reef_location_reader *reef_location_reader_new(struct reef_reading *reading, uint32_t location,
                                                      struct reef_damage *damage)
{
    struct reef_location_reader *reader = g_new0(struct reef_location_reader, 1);
    reader->trace = reading->trace;
    reader->id = location;
    reader->location = reef_location_at(reader->trace, location);
    reader->process = reef_process_at(reader->trace, reader->location->process);
    reader->place = location - reader->process->first_location;
    if (reader->process->maps)
        memcpy(reader->maps, reader->process->maps, sizeof reader->maps);
    reader->kind = reader->location->kind;
    reader->regions = reef_region_at(reader->trace, 0);
    reader->clock = reef_node_at(reader->trace, reader->process->node)->clock;
    reader->now = reader->location->begin_ns;
    reader->begun = reader->ended = location != reader->process->first_location;
    reader->thread_comm = REEF_NONE;
    reef_frame_merge_start(&reader->merge, reading, reader->location, damage);
    if (reef_view_has_window(reef_view_of(reader->trace)))
        reef_edges_start(reader, reader->trace->view);
    return reader;
}

void reef_location_reader_free(struct reef_location_reader *reader)
{
    reef_frame_merge_stop(&reader->merge);
    g_free(reader->edges);
    g_free(reader->arguments);
    g_free(reader->stack);
    g_free(reader);
}

REEF_APART struct reef_event *next_with_care(struct reef_location_reader *reader)
{
    reader->sole = NULL;
    reader->calm_source = NULL;
    if (REEF_UNLIKELY(!reader->begun || reader->edges))
        return reader->edges ? reef_edges_next(reader) : reef_begin_program(reader);
    for (uint64_t misplaced = reader->merge.damage->misplaced;;) {
        struct reef_open_frame *frame = reef_next_frame(reader);
        if (!frame)
            return reef_finish_location(reader);
        struct reef_event *event = reef_mend_next(reader, frame);
        if (!event)
            continue;
        if (reader->merge.damage->misplaced != misplaced || reader->held || reader->in_transfer ||
            reader->too_deep || frame->follows_gap)
            return event;
        if (reader->merge.open_count == 1) {
            reef_check_ahead(reader, frame);
            reader->sole = frame;
        } else if (reader->merge.plain && reader->merge.plain->values_left == 0) {
            reader->calm_source = reader->merge.plain;
        }
        return event;
    }
}

REEF_APART struct reef_event *hand_over(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    reader->held = frame;
    return next_with_care(reader);
}

// These two are for a frame whose event is decoded and has its time.
REEF_INLINE struct reef_event *take_region(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           bool enters)
{
    struct reef_event *event = &frame->event;
    if (enters)
        return G_LIKELY(reader->depth < reader->capacity) ? reef_push_region(reader, event)
                                                          : hand_over(reader, frame);
    bool is_plain = reef_leaves_plainly(reader, event->field[REEF_REGION_FIELD]) &&
                    !reef_event_has(event, REEF_ATTRIBUTE_INSIDE);
    return G_LIKELY(is_plain) ? reef_pop_region(reader, event) : hand_over(reader, frame);
}

REEF_INLINE struct reef_event *take_operation(struct reef_location_reader *reader,
                                              struct reef_open_frame *frame)
{
    struct reef_event *event = &frame->event;
    if (G_LIKELY(event->type < REEF_MPI_COLLECTIVE_BEGIN) || event->type == REEF_RMA_COMPLETE_BLOCKING)
        return event;
    if (event->type == REEF_MPI_COLLECTIVE_BEGIN && reef_event_has(event, REEF_ATTRIBUTE_COMM))
        reef_begin_mpi_collective(reader, event);
    else if (event->type == REEF_MPI_COLLECTIVE_END && reader->in_collective)
        reef_end_collective(reader);
    else
        return hand_over(reader, frame);
    return event;
}

REEF_INLINE struct reef_event *next_region(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record, bool enters)
{
    const uint8_t *end = reef_quick_region(record, enters, reader->maps, &frame->event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    return take_region(reader, frame, enters);
}

REEF_APART struct reef_event *next_operation(struct reef_location_reader *reader,
                                             struct reef_open_frame *frame, const uint8_t *record)
{
    const uint8_t *end = reef_quick_operation(record, reader->maps, &frame->event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    return take_operation(reader, frame);
}

REEF_INLINE struct reef_event *next_record(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record)
{
    if (*record == REEF_ENTER)
        return next_region(reader, frame, record, true);
    if (*record == REEF_LEAVE)
        return next_region(reader, frame, record, false);
    return next_operation(reader, frame, record);
}

REEF_APART struct reef_event *next_with_attributes(struct reef_location_reader *reader,
                                                   struct reef_open_frame *frame)
{
    const uint8_t *record = reef_quick_attributes(frame->records.at, reader->maps, &frame->event);
    return record ? next_record(reader, frame, record) : next_with_care(reader);
}

REEF_INLINE struct reef_event *next_archived_region(struct reef_location_reader *reader,
                                                    const uint8_t *record, uint64_t time, bool enters)
{
    struct reef_open_frame *frame = reader->calm_source->frame;
    if (REEF_UNLIKELY(!reef_plain_quick_region(reader->calm_source, record, enters, &frame->event)))
        return next_with_care(reader);
    frame->event.time = reader->now = time;
    return take_region(reader, frame, enters);
}

// The quick way through an OTF2 archive.
REEF_APART struct reef_event *next_in_archive(struct reef_location_reader *reader)
{
    struct reef_plain_source *source = reader->calm_source;
    struct reef_open_frame *frame = source->frame;
    struct reef_event *event = &frame->event;
    uint64_t time;
    if (REEF_UNLIKELY(!reef_plain_quick_time(reader, &time)))
        return next_with_care(reader);
    const uint8_t *record = source->cursor.window.at;
    reef_event_drop_attributes(event);
    event->site = REEF_NONE;
    if (*record == REEF_ATTRIBUTE_LIST && !(record = reef_plain_quick_attributes(source, record, event)))
        return next_with_care(reader);
    if (*record == REEF_ENTER)
        return next_archived_region(reader, record, time, true);
    if (*record == REEF_LEAVE)
        return next_archived_region(reader, record, time, false);
    if (REEF_UNLIKELY(!reef_plain_quick_other(source, record, event)))
        return next_with_care(reader);
    event->time = reader->now = time;
    return take_operation(reader, frame);
}

// Most events follow each other in one frame, and need no mending.
REEF_INLINE_ACROSS struct reef_event *reef_location_reader_next_inline(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    if (REEF_UNLIKELY(!frame || frame->records.at == frame->records.end))
        return reader->calm_source ? next_in_archive(reader) : next_with_care(reader);
    const uint8_t *record = frame->records.at;
    if (*record == REEF_TIMESTAMP) {
        if (REEF_UNLIKELY(!reef_pass_stamp(reader, frame)))
            return next_with_care(reader);
        frame->records.at = ++record;
    }
    frame->event.time = reader->now;
    if (*record == REEF_ATTRIBUTE_LIST)
        return next_with_attributes(reader, frame);
    reef_event_drop_attributes(&frame->event);
    return next_record(reader, frame, record);
}

struct reef_event *reef_location_reader_next(struct reef_location_reader *reader)
{
    return reef_location_reader_next_inline(reader);
}
