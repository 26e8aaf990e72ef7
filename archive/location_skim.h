// Reads a location for one who wants only its messages and collectives, and the calls around them.
#ifndef REEF_LOCATION_SKIM_H
#define REEF_LOCATION_SKIM_H

#include "archive/location_mending.h"
#include "archive/quick_decode.h"
#include "archive/stamps_ahead.h"

// For a send or a receive, which has its time, peer, communicator and tag alone. False ends the skimming.
typedef bool reef_skim_visitor(void *context, const struct reef_event *message);

// These three return the record's end, or NULL if it needs a closer look.
REEF_INLINE const uint8_t *reef_skim_region(struct reef_location_reader *reader, const uint8_t *record,
                                            const uint8_t *limit, bool enters)
{
    uint32_t region;
    uint64_t local;
    const uint8_t *end = reef_quick_region_id(record, reader->maps, &local, &region);
    if (REEF_UNLIKELY(!end || end > limit ||
                      (enters ? reader->depth == reader->capacity : !reef_leaves_plainly(reader, region))))
        return NULL;
    if (enters)
        reef_open_region(reader, region, reader->now);
    else
        reader->depth--;
    return end;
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

// Passes over some of the next events, as far as they are Enters, Leaves, about a request alone, or messages
// before `until_ns`. The stack then no longer tells the sites, nor the time spent in nested regions. It is
// inlined, so that `visit` can be.
REEF_INLINE void reef_skim(struct reef_location_reader *reader, uint64_t until_ns, reef_skim_visitor *visit,
                           void *context)
{
    struct reef_open_frame *frame = reader->sole;
    if (!frame)
        return;
    const uint8_t *at = frame->records.at;
    for (const uint8_t *limit = frame->records.end, *end; at != limit; at = end) {
        if (*at == REEF_TIMESTAMP) {
            if (REEF_UNLIKELY(!reef_pass_stamp(reader, frame)))
                break;
            at++;
        }
        const uint8_t *record = *at == REEF_ATTRIBUTE_LIST && at[1] != REEF_LONG_LENGTH ? at + 2 + at[1] : at;
        uint8_t type = *record;
        struct reef_event message;
        if (type == REEF_ENTER) {
            end = reef_skim_region(reader, record, limit, true);
        } else if (type == REEF_LEAVE) {
            end = reef_skim_region(reader, record, limit, false);
        } else if (type != REEF_MPI_SEND && type != REEF_MPI_ISEND && type != REEF_MPI_RECV &&
                   type != REEF_MPI_IRECV) {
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

#endif
