// Finds who held up whom, in the pass that reads all ranks in time order.
#ifndef REEF_HOLDUPS_H
#define REEF_HOLDUPS_H

#include "analyzer/explain/story.h"
#include "analyzer/match_collectives.h"
#include "analyzer/match_messages.h"

struct reef_holdups;

struct reef_holdups *reef_holdups_new(struct reef_story *story,
                                      const struct reef_collective_matcher *collectives);

// For the matcher of messages.
struct reef_message_observer reef_holdups_observer(struct reef_holdups *holdups);

// After the matchers have seen the event.
void reef_holdups_see(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                      const struct reef_event *event);

// After the matcher of messages has finished. Closes the logs, and frees all.
void reef_holdups_finish(struct reef_holdups *holdups);

// Once the trails are written too: a polling loop waited only for as long as it did not compute.
void reef_shorten_busy_polling(struct reef_story *story, struct reef_log_cache *cache, uint32_t location);

#endif
