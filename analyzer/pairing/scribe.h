// Stage 1 of the pairing, for one process.
#ifndef REEF_SCRIBE_H
#define REEF_SCRIBE_H

#include "analyzer/pairing/pairing.h"

struct reef_scribe;

struct reef_scribe *reef_scribe_new(struct reef_pairing *pairing, uint32_t process_index);

// For the event that ends it, before the others.
void reef_scribe_see_span(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                          const struct reef_span *span);
// Before a thread's first event, and whenever another location's came in between.
void reef_scribe_turn_to(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                         const struct reef_event *next);
// For that thread's Enter or Leave, for its other events, and for any of a stream.
void reef_scribe_see_region(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                            const struct reef_event *event, bool enters);
void reef_scribe_see_other(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                           const struct reef_event *event);
void reef_scribe_see_stream(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                            const struct reef_event *event);
// Sends its letters, and frees it.
void reef_scribe_finish(struct reef_scribe *scribe);

#endif
