#include "archive/location_reader.h"

#include "archive/location_mending.h"
#include "archive/location_window.h"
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
            !reader->in_transfer && !reader->too_deep && !frame->follows_gap) {
            reef_check_ahead(reader, frame);
            reader->sole = frame;
        }
        return event;
    }
}

// False, with nothing read, if the next event's time needs a closer look.
REEF_INLINE bool pass_stamp(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (REEF_UNLIKELY(frame->ahead == frame->ahead_end) && !reef_convert_ahead(reader, frame))
        return false;
    const struct reef_stamp *stamp = frame->ahead++;
    frame->ticks = stamp->ticks;
    reader->now = stamp->ns;
    return true;
}

REEF_APART struct reef_event *hand_over(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    reader->held = frame;
    return next_with_care(reader);
}

REEF_INLINE bool leaves_plainly(const struct reef_location_reader *reader, uint64_t region)
{
    return reader->depth > 0 && reader->stack[reader->depth - 1].region == region && !reader->collective_end;
}

REEF_INLINE struct reef_event *next_region(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record, bool enters)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_region(record, enters, reader->maps, event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    if (enters)
        return G_LIKELY(reader->depth < reader->capacity) ? reef_push_region(reader, event)
                                                          : hand_over(reader, frame);
    bool is_plain = leaves_plainly(reader, event->field[REEF_REGION_FIELD]) &&
                    !reef_event_has(event, REEF_ATTRIBUTE_INSIDE);
    return G_LIKELY(is_plain) ? reef_pop_region(reader, event) : hand_over(reader, frame);
}

REEF_APART struct reef_event *next_operation(struct reef_location_reader *reader,
                                             struct reef_open_frame *frame, const uint8_t *record)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_operation(record, reader->maps, event);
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
    const uint8_t *record = reef_quick_attributes(frame->records.at, reader->maps, &frame->event);
    return record ? next_record(reader, frame, record) : next_with_care(reader);
}

// Most events follow each other in one frame, and need no mending.
REEF_INLINE_ACROSS struct reef_event *reef_location_reader_next_inline(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    if (REEF_UNLIKELY(!frame || frame->records.at == frame->records.end))
        return next_with_care(reader);
    const uint8_t *record = frame->records.at;
    if (*record == REEF_TIMESTAMP) {
        if (REEF_UNLIKELY(!pass_stamp(reader, frame)))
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

// Returns the record's end, or NULL if it is no such event.
REEF_INLINE const uint8_t *skim_record(struct reef_location_reader *reader, const uint8_t *record,
                                       const uint8_t *limit)
{
    if (*record != REEF_ENTER && *record != REEF_LEAVE) {
        bool is_skipped = *record == REEF_MPI_IRECV_REQUEST || *record == REEF_MPI_ISEND_COMPLETE ||
                          *record == REEF_MPI_REQUEST_TEST;
        return is_skipped && record[1] <= sizeof(uint64_t) && record + 2 + record[1] <= limit
                   ? record + 2 + record[1]
                   : NULL;
    }
    uint32_t region;
    uint64_t local;
    const uint8_t *end = reef_quick_region_id(record, reader->maps, &local, &region);
    if (REEF_UNLIKELY(!end || end > limit))
        return NULL;
    if (*record == REEF_LEAVE) {
        if (REEF_UNLIKELY(!leaves_plainly(reader, region)))
            return NULL;
        reader->depth--;
    } else {
        if (REEF_UNLIKELY(reader->depth == reader->capacity))
            return NULL;
        struct reef_open_region *open = &reader->stack[reader->depth++];
        open->region = region;
        open->entered_ns = reader->now;
        open->family = reader->regions[region].family;
    }
    return end;
}

REEF_INLINE_ACROSS void reef_location_reader_skim(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    if (!frame)
        return;
    const uint8_t *at = frame->records.at;
    for (const uint8_t *limit = frame->records.end, *end; at != limit; at = end) {
        if (*at == REEF_TIMESTAMP) {
            if (REEF_UNLIKELY(!pass_stamp(reader, frame)))
                break;
            at++;
        }
        end = skim_record(
            reader, *at == REEF_ATTRIBUTE_LIST && at[1] != REEF_LONG_LENGTH ? at + 2 + at[1] : at, limit);
        if (!end)
            break;
    }
    frame->records.at = at;
}
