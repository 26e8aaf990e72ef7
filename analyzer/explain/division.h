// Divides a process's waits among what its ledger shows to have taken longer on the ways to them.
#ifndef REEF_DIVISION_H
#define REEF_DIVISION_H

#include "analyzer/explain/accounts.h"
#include "analyzer/explain/parts.h"

// The parts of the key of a sum of waits. Its largest part has the cause's activity and process, and the site
// of the call that waited.
enum { REEF_WAIT_KIND, REEF_WAIT_REGION, REEF_WAIT_CAUSE_NAME, REEF_WAIT_CAUSE_PROCESS };

struct reef_waits_visitor {
    void *context;
    // `waits` holds struct reef_sum, each key once, and is the visitor's to change.
    void (*see)(void *context, uint32_t process, GArray *waits);
};

// Closes the ledgers one by one, and shows each one's waits. `namesakes` has an entry for each region.
void reef_divide_waits(const struct reef_story *story, const uint32_t *namesakes, struct reef_ledger *ledgers,
                       uint32_t first_process, uint32_t count, const struct reef_waits_visitor *visitor);

#endif
