// The pass that reads all ranks in time order: it matches messages and collectives, follows the GPUs that
// ranks share, and finds who is stuck.
#ifndef REEF_PAIRING_H
#define REEF_PAIRING_H

#include "analyzer/flow_tally.h"
#include "symbols/names.h"

struct reef_story;

struct reef_pairing_totals {
    uint64_t unmatched_messages;    // sends and receives without a partner
    uint64_t uncertain;             // those of them that may have one in a missing part of the trace
    uint64_t unmatched_collectives; // REEF_NULL if the trace has holes
};

// Adds the tables `stuck`, `awaited`, `gpus` and `staging`, and the messages to `flows`. Writes the holdups
// of `story`, unless that is NULL. If it is not needed, it reads no event, and the tables stay empty.
struct reef_pairing_totals reef_pair(const struct reef_trace *trace, struct reef_names *names,
                                     struct reef_flow_tally *flows, struct reef_story *story, bool is_needed,
                                     struct reef_report *report);

// Whether the table depends on it.
bool reef_needs_pairing(const char *table);

#endif
