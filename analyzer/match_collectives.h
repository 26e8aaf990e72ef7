// Matches collective operations across their members: all make them in the same order.
#ifndef REEF_MATCH_COLLECTIVES_H
#define REEF_MATCH_COLLECTIVES_H

#include "archive/location_reader.h"

struct reef_collective_matcher;

// One member's part in one operation. A window has an order of its own, apart from its communicator's.
struct reef_participation {
    uint32_t comm;
    uint32_t window; // or REEF_NONE
    uint8_t operation;
    uint64_t ordinal;
};

// All but the ordinal, from the record that begins it. The communicator is REEF_NONE if that does not say.
struct reef_participation reef_participation_in(const struct reef_trace *trace,
                                                const struct reef_event *event);

struct reef_collective_matcher *reef_collective_matcher_new(const struct reef_trace *trace);
void reef_collective_matcher_free(struct reef_collective_matcher *matcher);
void reef_collective_matcher_see(struct reef_collective_matcher *matcher,
                                 const struct reef_location_reader *reader, const struct reef_event *event);

// Operations that a member never entered, or entered as another kind. REEF_NULL if the trace has holes.
uint64_t reef_collective_matcher_unmatched(const struct reef_collective_matcher *matcher);

// The rest describe the end of the trace.

// What a location is blocked in, and what a process's request stands for; NULL if it is no collective.
const struct reef_participation *reef_blocking_collective(const struct reef_collective_matcher *matcher,
                                                          uint32_t location);
const struct reef_participation *reef_requested_collective(const struct reef_collective_matcher *matcher,
                                                           uint32_t process, uint64_t request);

bool reef_has_joined(const struct reef_collective_matcher *matcher,
                     const struct reef_participation *collective, uint32_t rank);

#endif
