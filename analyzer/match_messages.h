// Matches sends with receives as MPI does: in order of posting, for each communicator, pair and tag.
#ifndef REEF_MATCH_MESSAGES_H
#define REEF_MATCH_MESSAGES_H

#include "analyzer/pairing.h"
#include "analyzer/staging.h"

struct reef_message_matcher;

// Ranks are world ranks. REEF_NONE stands for any source or any tag.
struct reef_route {
    uint32_t comm;
    uint32_t from;
    uint32_t to;
    uint32_t tag;
};

// Each send goes to `flows` once its receive is known, and each message to `chains`.
struct reef_message_matcher *reef_message_matcher_new(const struct reef_trace *trace,
                                                      struct reef_flow_tally *flows,
                                                      struct reef_chains *chains);
void reef_message_matcher_free(struct reef_message_matcher *matcher);
void reef_message_matcher_see(struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                              const struct reef_event *event);
struct reef_pairing_totals reef_message_matcher_finish(struct reef_message_matcher *matcher);

// The route of a send or receive record, or of what a record's attributes ask for.
struct reef_route reef_route_of_message(const struct reef_location_reader *reader,
                                        const struct reef_event *event);
struct reef_route reef_route_wanted(const struct reef_location_reader *reader,
                                    const struct reef_event *event);

// The rest describe the end of the trace.

// False if the process has no such send or receive open.
bool reef_open_request(const struct reef_message_matcher *matcher, uint32_t process, uint64_t id,
                       struct reef_route *route, bool *sends);

// Whether the partner has done its part: sent what a receive asks for, or posted a receive for a send.
bool reef_partner_is_ready(const struct reef_message_matcher *matcher, struct reef_route route, bool sends);

#endif
