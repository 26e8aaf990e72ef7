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

// Follows each end of each message. `post` returns what stands for the end, never NULL. That comes once to
// `complete` and once to `match`, in either order, by the time the matcher has finished.
struct reef_message_observer {
    void *context;
    // For a send's record, a receive's request, or the record of a receive that had none.
    void *(*post)(void *context, const struct reef_location_reader *reader, const struct reef_event *event);
    // For the record that completes the end. `reader` and `event` are NULL if none does.
    void (*complete)(void *context, void *end, const struct reef_location_reader *reader,
                     const struct reef_event *event);
    // One of the two is NULL where the other has no partner.
    void (*match)(void *context, void *send, void *receive);
};

// Each send goes to `flows` once its receive is known, and each message to `chains`. These two may both be
// NULL, and so may `observer`.
struct reef_message_matcher *reef_message_matcher_new(const struct reef_trace *trace,
                                                      struct reef_flow_tally *flows,
                                                      struct reef_chains *chains,
                                                      const struct reef_message_observer *observer);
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
