// Reads a location for one who wants only its messages and collectives, and the calls around them.
#ifndef REEF_LOCATION_SKIM_H
#define REEF_LOCATION_SKIM_H

#include "archive/location_mending.h"
#include "archive/plain/quick_source.h"
#include "archive/quick_decode.h"
#include "archive/stamps_ahead.h"

// For a send or a receive, which has its time, peer, communicator and tag alone. False ends the skimming.
typedef bool reef_skim_visitor(void *context, const struct reef_event *message);

// False if it needs a closer look.
REEF_INLINE bool reef_skim_nest(struct reef_location_reader *reader, uint32_t region, uint64_t time_ns,
                                bool enters)
{
    if (REEF_UNLIKELY(enters ? reader->depth == reader->capacity : !reef_leaves_plainly(reader, region)))
        return false;
    if (enters)
        reef_open_region(reader, region, time_ns);
    else
        reader->depth--;
    return true;
}

REEF_INLINE const uint8_t *reef_skim_attributes(const uint8_t *at)
{
    return *at == REEF_ATTRIBUTE_LIST && at[1] != REEF_LONG_LENGTH ? at + 2 + at[1] : at;
}

REEF_INLINE bool reef_is_message(uint8_t type)
{
    return type == REEF_MPI_SEND || type == REEF_MPI_ISEND || type == REEF_MPI_RECV || type == REEF_MPI_IRECV;
}

// These five return the record's end, or NULL if it needs a closer look.
REEF_INLINE const uint8_t *reef_skim_region(struct reef_location_reader *reader, const uint8_t *record,
                                            const uint8_t *limit, bool enters)
{
    uint32_t region;
    uint64_t local;
    const uint8_t *end = reef_quick_region_id(record, reader->maps, &local, &region);
    return G_LIKELY(end && end <= limit && reef_skim_nest(reader, region, reader->now, enters)) ? end : NULL;
}

REEF_INLINE const uint8_t *reef_skim_request(const uint8_t *record, const uint8_t *limit)
{
    bool is_skipped = *record == REEF_MPI_IRECV_REQUEST || *record == REEF_MPI_ISEND_COMPLETE ||
                      *record == REEF_MPI_REQUEST_TEST;
    return is_skipped && record[1] <= sizeof(uint64_t) && record + 2 + record[1] <= limit
               ? record + 2 + record[1]
               : NULL;
}

REEF_INLINE const uint8_t *reef_skim_message(const struct reef_location_reader *reader, const uint8_t *record,
                                             const uint8_t *limit, struct reef_event *message)
{
    message->type = *record;
    message->time = reader->now;
    const uint8_t *end = reef_quick_fields(record, "wCw", REEF_MESSAGE_TAG + 1, reader->maps, message);
    return end && end <= limit ? end : NULL;
}

REEF_INLINE const uint8_t *reef_skim_archived_region(struct reef_location_reader *reader,
                                                     const uint8_t *record, bool enters,
                                                     struct reef_event *event)
{
    const struct reef_plain_source *source = reader->calm_source;
    const uint8_t *end = reef_plain_quick_fields(source, record, "!R", 1, event);
    return G_LIKELY(end && !source->plain->is_idle[event->field[REEF_REGION_FIELD]] &&
                    reef_skim_nest(reader, (uint32_t)event->field[REEF_REGION_FIELD], event->time, enters))
               ? end
               : NULL;
}

REEF_INLINE const uint8_t *reef_skim_archived_message(struct reef_plain_source *source, const uint8_t *record,
                                                      struct reef_event *message)
{
    message->type = *record;
    const uint8_t *end = reef_plain_quick_operation(source, record, message);
    if (end && source->plain->has_world_peers)
        reef_plain_complete(source, message);
    return end;
}

REEF_INLINE void reef_skim_archive(struct reef_location_reader *reader, uint64_t until_ns,
                                   reef_skim_visitor *visit, void *context)
{
    struct reef_plain_source *source = reader->calm_source;
    bool goes_on = true;
    while (goes_on) {
        struct reef_event event;
        if (!reef_plain_quick_time(reader, &event.time))
            break;
        const uint8_t *record = reef_skim_attributes(source->cursor.window.at);
        const uint8_t *end;
        if (*record == REEF_ENTER) {
            end = reef_skim_archived_region(reader, record, true, &event);
        } else if (*record == REEF_LEAVE) {
            end = reef_skim_archived_region(reader, record, false, &event);
        } else if (!reef_is_message(*record)) {
            end = reef_skim_request(record, source->cursor.window.end);
        } else {
            end = event.time < until_ns ? reef_skim_archived_message(source, record, &event) : NULL;
            goes_on = !end || visit(context, &event);
        }
        if (!end)
            break;
        reef_plain_pass(source, end);
        reader->now = event.time;
    }
    if (goes_on) // it may have passed the timestamp of the record that it stopped at
        reader->calm_source = NULL;
}

REEF_INLINE void reef_skim_frame(struct reef_location_reader *reader, uint64_t until_ns,
                                 reef_skim_visitor *visit, void *context)
{
    struct reef_open_frame *frame = reader->sole;
    const uint8_t *at = frame->records.at;
    for (const uint8_t *limit = frame->records.end, *end; at != limit; at = end) {
        if (*at == REEF_TIMESTAMP) {
            if (REEF_UNLIKELY(!reef_pass_stamp(reader, frame)))
                break;
            at++;
        }
        const uint8_t *record = reef_skim_attributes(at);
        uint8_t type = *record;
        struct reef_event message;
        if (type == REEF_ENTER) {
            end = reef_skim_region(reader, record, limit, true);
        } else if (type == REEF_LEAVE) {
            end = reef_skim_region(reader, record, limit, false);
        } else if (!reef_is_message(type)) {
            end = reef_skim_request(record, limit);
        } else {
            end = reader->now < until_ns ? reef_skim_message(reader, record, limit, &message) : NULL;
            if (end && !visit(context, &message)) {
                at = end;
                break;
            }
        }
        if (!end)
            break;
    }
    frame->records.at = at;
}

// Passes over some of the next events, as far as they are Enters, Leaves, about a request alone, or messages
// before `until_ns`. The stack then no longer tells the sites, nor the time spent in nested regions, and an
// archive's damage is no longer counted rightly. It is inlined, so that `visit` can be.
REEF_INLINE void reef_skim(struct reef_location_reader *reader, uint64_t until_ns, reef_skim_visitor *visit,
                           void *context)
{
    if (reader->sole)
        reef_skim_frame(reader, until_ns, visit, context);
    else if (reader->calm_source)
        reef_skim_archive(reader, until_ns, visit, context);
}

#endif
