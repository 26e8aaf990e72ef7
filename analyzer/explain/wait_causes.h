// Sums all ranks' waits by their causes. A sum's largest part is what one process caused.
#ifndef REEF_WAIT_CAUSES_H
#define REEF_WAIT_CAUSES_H

#include "analyzer/explain/division.h"

struct reef_wait_causes *reef_wait_causes_new(const struct reef_activities *activities);

// Empties a keyed table of reef_sum. For any thread.
void reef_wait_causes_take(struct reef_wait_causes *causes, GHashTable *sums);

// All members of the crew call this together. It frees `causes`, and gives the chief a keyed table of
// reef_sum whose keys name no process.
GHashTable *reef_wait_causes_finish(struct reef_wait_causes *causes, unsigned threads);

#endif
