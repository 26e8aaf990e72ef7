// Matches sends with receives while several ranks are read side by side, for the views that draw messages.
#ifndef REEF_MATCH_MESSAGES_H
#define REEF_MATCH_MESSAGES_H

#include "analyzer/pairing/routes.h"

struct reef_message_matcher;

// Follows each end of each message. `post` returns what stands for the end, never NULL. That comes once to
// `complete` and then once to `match`, by the time the matcher has finished.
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

struct reef_message_matcher *reef_message_matcher_new(const struct reef_trace *trace,
                                                      const struct reef_message_observer *observer);
void reef_message_matcher_free(struct reef_message_matcher *matcher);
void reef_message_matcher_see(struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                              const struct reef_event *event);
void reef_message_matcher_finish(struct reef_message_matcher *matcher);

#endif
