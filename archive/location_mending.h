// The steps by which a location's reader makes its events well-formed.
#ifndef REEF_LOCATION_MENDING_H
#define REEF_LOCATION_MENDING_H

#include "archive/location_reader.h"

#include <otf2/OTF2_Events.h>

// The stack must have room.
REEF_INLINE struct reef_open_region *reef_open_region(struct reef_location_reader *reader, uint32_t region,
                                                      uint64_t time_ns)
{
    struct reef_open_region *open = &reader->stack[reader->depth++];
    open->region = region;
    open->entered_ns = time_ns;
    open->family = reader->regions[region].family;
    return open;
}

REEF_INLINE struct reef_event *reef_push_region(struct reef_location_reader *reader, struct reef_event *event)
{
    struct reef_open_region *open =
        reef_open_region(reader, (uint32_t)event->field[REEF_REGION_FIELD], event->time);
    open->site = event->site;
    open->nested_ns = 0;
    event->family = (uint8_t)open->family;
    return event;
}

REEF_INLINE bool reef_leaves_plainly(const struct reef_location_reader *reader, uint64_t region)
{
    return reader->depth > 0 && reader->stack[reader->depth - 1].region == region && !reader->collective_end;
}

REEF_INLINE struct reef_event *reef_pop_region(struct reef_location_reader *reader, struct reef_event *event)
{
    struct reef_open_region *left = reader->left = &reader->stack[--reader->depth];
    left->inclusive_ns = event->time - left->entered_ns;
    left->exclusive_ns = left->inclusive_ns - left->nested_ns;
    if (reader->depth > 0)
        left[-1].nested_ns += left->inclusive_ns;
    event->family = (uint8_t)left->family;
    return event;
}

// Remembers how to end it, in case its own end never comes.
REEF_INLINE void reef_begin_mpi_collective(struct reef_location_reader *reader,
                                           const struct reef_event *event)
{
    const uint64_t fields[REEF_MAX_FIELDS] = {
        reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, OTF2_COLLECTIVE_OP_BARRIER),
        reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE),
        reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE)};
    memcpy(reader->collective, fields, sizeof fields);
    reader->collective_end = REEF_MPI_COLLECTIVE_END;
    reader->in_collective = true;
}

REEF_INLINE void reef_end_collective(struct reef_location_reader *reader)
{
    reader->in_collective = false;
    reader->collective_end = 0;
}

REEF_INLINE struct reef_open_frame *reef_next_frame(struct reef_location_reader *reader)
{
    return reader->held ? g_steal_pointer(&reader->held) : reef_frame_merge_next(&reader->merge);
}

struct reef_event *reef_make_up(struct reef_location_reader *reader, enum reef_record type,
                                uint64_t first_field);
struct reef_event *reef_begin_program(struct reef_location_reader *reader);
struct reef_event *reef_enter_region(struct reef_location_reader *reader, struct reef_event *event);

// One step towards closing the innermost region.
struct reef_event *reef_close_innermost(struct reef_location_reader *reader);

// Where the last frames are missing, the open calls did not really last to the end.
bool reef_is_cut_short(const struct reef_location_reader *reader);

// Once the recorded events have run out. NULL when nothing is left to close.
struct reef_event *reef_finish_location(struct reef_location_reader *reader);

// Closes what was open before the gap, then opens what the frame says was open after it. NULL when done.
struct reef_event *reef_bridge_gap(struct reef_location_reader *reader, struct reef_open_frame *frame);

// Returns the frame's event or a made-up one, or NULL to drop it.
struct reef_event *reef_take_event(struct reef_location_reader *reader, struct reef_open_frame *frame);

// The same, but that a gap before the event is bridged first.
struct reef_event *reef_mend_next(struct reef_location_reader *reader, struct reef_open_frame *frame);

#endif
