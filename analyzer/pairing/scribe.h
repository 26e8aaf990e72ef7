// Stage 1 of the pairing, for one process.
#ifndef REEF_SCRIBE_H
#define REEF_SCRIBE_H

#include "analyzer/pairing/pairing.h"

struct reef_scribe;

struct reef_scribe *reef_scribe_new(struct reef_pairing *pairing, uint32_t process_index);

// `span` is the one that the event ends, or NULL.
void reef_scribe_see(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                     const struct reef_event *event, const struct reef_span *span);

// Sends its letters, and frees it.
void reef_scribe_finish(struct reef_scribe *scribe);

#endif
