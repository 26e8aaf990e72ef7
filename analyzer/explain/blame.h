// Finds the root causes of waits.
#ifndef REEF_BLAME_H
#define REEF_BLAME_H

#include "analyzer/explain/accounts.h"

// Books the waits of those processes, in this member's periods, each into its ledger. They go through time
// together, as they mostly wait for the same few. Past the last ranked process, the run goes on with the
// first.
void reef_blame(const struct reef_story *story, struct reef_log_cache *cache, struct reef_share processes,
                struct reef_ledger *ledgers);

#endif
