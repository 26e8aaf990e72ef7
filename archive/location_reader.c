#include "archive/location_reader.h"

#include "archive/location_mending.h"
#include "archive/location_window.h"
#include "archive/quick_decode.h"

struct reef_location_reader *reef_location_reader_new(struct reef_reading *reading, uint32_t location,
                                                      struct reef_damage *damage)
{
    struct reef_location_reader *reader = g_new0(struct reef_location_reader, 1);
    reader->trace = reading->trace;
    reader->id = location;
    reader->location = reef_location_at(reader->trace, location);
    reader->process = reef_process_at(reader->trace, reader->location->process);
    reader->place = location - reader->process->first_location;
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
    if (REEF_UNLIKELY(!reader->begun || reader->edges))
        return reader->edges ? reef_edges_next(reader) : reef_begin_program(reader);
    for (uint64_t misplaced = reader->merge.damage->misplaced;;) {
        struct reef_open_frame *frame = reef_next_frame(reader);
        if (!frame)
            return reef_finish_location(reader);
        struct reef_event *event = reef_mend_next(reader, frame);
        if (!event)
            continue;
        if (reader->merge.open_count == 1 && reader->merge.damage->misplaced == misplaced && !reader->held &&
            !reader->in_transfer && !reader->too_deep && !frame->follows_gap)
            reader->sole = frame;
        return event;
    }
}

// False, with at most a timestamp read, if the next event's time needs a closer look.
REEF_INLINE bool pass_stamp(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (REEF_UNLIKELY(frame->stamps_used == frame->header.stamps))
        return false;
    frame->records.at++;
    reef_read_stamp(frame);
    uint64_t time;
    if (REEF_UNLIKELY(frame->ticks > reader->merge.next_ticks ||
                      !reef_clock_convert_within(&reader->piece, frame->ticks, &time) || time < reader->now ||
                      time > reader->location->end_ns))
        return false;
    frame->event.time = reader->now = time;
    return true;
}

REEF_APART struct reef_event *hand_over(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    reader->held = frame;
    return next_with_care(reader);
}

REEF_INLINE bool leaves_plainly(const struct reef_location_reader *reader, const struct reef_event *leave)
{
    return reader->depth > 0 && reader->stack[reader->depth - 1].region == leave->field[REEF_REGION_FIELD] &&
           !reader->collective_end;
}

REEF_INLINE struct reef_event *next_region(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record, bool enters)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_region(record, reader->process->maps, event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    if (enters)
        return G_LIKELY(reader->depth < reader->capacity) ? reef_push_region(reader, event)
                                                          : hand_over(reader, frame);
    bool is_plain = leaves_plainly(reader, event) && !reef_event_has(event, REEF_ATTRIBUTE_INSIDE);
    return G_LIKELY(is_plain) ? reef_pop_region(reader, event) : hand_over(reader, frame);
}

REEF_APART struct reef_event *next_operation(struct reef_location_reader *reader,
                                             struct reef_open_frame *frame, const uint8_t *record)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_operation(record, reader->process->maps, event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    return event->type < REEF_MPI_COLLECTIVE_BEGIN || event->type == REEF_RMA_COMPLETE_BLOCKING
               ? event
               : hand_over(reader, frame);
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
    const uint8_t *record = reef_quick_attributes(frame->records.at, reader->process->maps, &frame->event);
    return record ? next_record(reader, frame, record) : next_with_care(reader);
}

// Most events follow each other in one frame, and need no mending.
struct reef_event *reef_location_reader_next(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    if (REEF_UNLIKELY(!frame || frame->records.at == frame->records.end))
        return next_with_care(reader);
    if (*frame->records.at != REEF_TIMESTAMP)
        frame->event.time = reader->now;
    else if (REEF_UNLIKELY(!pass_stamp(reader, frame)))
        return next_with_care(reader);
    const uint8_t *record = frame->records.at;
    if (*record == REEF_ATTRIBUTE_LIST)
        return next_with_attributes(reader, frame);
    reef_event_drop_attributes(&frame->event);
    return next_record(reader, frame, record);
}

// Returns the record's end, or NULL if it is no such event.
REEF_INLINE const uint8_t *skim_record(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                       const uint8_t *record)
{
    struct reef_event *event = &frame->event;
    if (*record == REEF_MPI_IRECV_REQUEST || *record == REEF_MPI_ISEND_COMPLETE ||
        *record == REEF_MPI_REQUEST_TEST) {
        const uint8_t *end = record + 2 + record[1];
        return record[1] <= sizeof(uint64_t) && end <= frame->records.end ? end : NULL;
    }
    bool enters = *record == REEF_ENTER;
    const uint8_t *end =
        enters || *record == REEF_LEAVE ? reef_quick_region(record, reader->process->maps, event) : NULL;
    if (!end || end > frame->records.end ||
        !(enters ? reader->depth < reader->capacity : leaves_plainly(reader, event)))
        return NULL;
    event->time = reader->now;
    if (enters)
        reef_push_region(reader, event);
    else
        reader->depth--;
    return end;
}

void reef_location_reader_skim(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    for (const uint8_t *at = frame ? frame->records.at : NULL;
         at && (frame->records.at = at) != frame->records.end;) {
        if (*at == REEF_TIMESTAMP && REEF_UNLIKELY(!pass_stamp(reader, frame))) {
            reader->sole = NULL;
            return;
        }
        at = frame->records.at;
        at = skim_record(reader, frame,
                         *at == REEF_ATTRIBUTE_LIST && at[1] != REEF_LONG_LENGTH ? at + 2 + at[1] : at);
    }
}
