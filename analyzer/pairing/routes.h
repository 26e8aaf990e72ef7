// What a message's record says about its way, and a collective's about its members.
#ifndef REEF_ROUTES_H
#define REEF_ROUTES_H

#include "archive/keyed.h"
#include "archive/location_reader.h"

// Ranks are world ranks. REEF_NONE stands for any source or any tag.
struct reef_route {
    uint32_t comm;
    uint32_t from;
    uint32_t to;
    uint32_t tag;
};

static inline struct reef_key reef_key_of_route(struct reef_route route)
{
    return REEF_KEY(route.comm, route.from, route.to, route.tag);
}

// Whether a receive that wants the first route could get a message on the second.
static inline bool reef_could_take(struct reef_route wanted, struct reef_route message)
{
    return wanted.comm == REEF_NONE ||
           (wanted.comm == message.comm && (wanted.from == REEF_NONE || wanted.from == message.from) &&
            (wanted.tag == REEF_NONE || wanted.tag == message.tag));
}

// From the fields of that rank's send or receive record.
REEF_INLINE struct reef_route reef_route_in(const struct reef_trace *trace, uint32_t self,
                                            const uint64_t *field, bool sends)
{
    uint32_t comm = (uint32_t)field[REEF_MESSAGE_COMM];
    uint32_t peer = reef_comm_peer(reef_comm_at(trace, comm), self, field[REEF_MESSAGE_PEER]);
    return (struct reef_route){comm, sends ? self : peer, sends ? peer : self,
                               (uint32_t)field[REEF_MESSAGE_TAG]};
}

// For a send or receive record.
static inline struct reef_route reef_route_of_message(const struct reef_location_reader *reader,
                                                      const struct reef_event *event)
{
    return reef_route_in(reader->trace, reader->process->rank, event->field,
                         event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND);
}

// What a record's attributes ask for.
static inline struct reef_route reef_route_wanted(const struct reef_location_reader *reader,
                                                  const struct reef_event *event)
{
    struct reef_route route = {(uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE),
                               (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE),
                               reader->process->rank,
                               (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_TAG, REEF_NONE)};
    route.from = route.comm == REEF_NONE
                     ? REEF_NONE
                     : reef_comm_peer(reef_comm_at(reader->trace, route.comm), route.to, route.from);
    return route;
}

// One member's part in one collective operation. All members make them in the same order, but a window has
// an order of its own, apart from its communicator's.
struct reef_participation {
    uint32_t comm;
    uint32_t window; // or REEF_NONE
    uint8_t operation;
    uint64_t ordinal;
};

// All but the ordinal, from the record that begins it. The communicator is REEF_NONE if that does not say.
static inline struct reef_participation reef_participation_in(const struct reef_trace *trace,
                                                              const struct reef_event *event)
{
    struct reef_participation part = {
        .comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE),
        .window = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_WINDOW, REEF_NONE),
        .operation = (uint8_t)reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, 0),
    };
    if (part.window != REEF_NONE)
        part.comm = reef_window_at(trace, part.window)->comm;
    return part;
}

#endif
