// Finds the records in a view whose counterparts lie outside it: ends of messages, requests, collective
// operations, one-sided accesses, locks and file transfers. It takes a pass over the view's threads.
#ifndef REEF_LOOSE_ENDS_H
#define REEF_LOOSE_ENDS_H

#include "viz-export/otf2_excerpt.h"

// All members of a crew call it together. The chief takes the pass, and tells the others.
struct reef_loose_ends *reef_loose_ends_find(const struct reef_excerpt *excerpt);
void reef_loose_ends_free(struct reef_loose_ends *ends);

uint64_t reef_loose_messages(const struct reef_loose_ends *ends);

// For the event that has `number` others before it on its location. False if it is to be left out. A send
// whose request outlasts the view becomes a plain one. What continues or ends a record that was left out is
// for the mender to drop.
bool reef_tie_up(const struct reef_loose_ends *ends, uint32_t location, uint64_t number,
                 struct reef_event *event);

#endif
