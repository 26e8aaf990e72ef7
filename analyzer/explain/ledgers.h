// Gets the ledger of each process's waits to one member of the crew, wherever its periods were walked.
#ifndef REEF_LEDGERS_H
#define REEF_LEDGERS_H

#include "analyzer/explain/accounts.h"
#include "analyzer/store/mail.h"

struct reef_ledgers {
    const struct reef_story *story;
    uint32_t batches; // of this member's processes, in their order
    struct reef_share own;
    // These two are NULL where a member has all periods of its processes, and so walks as it is asked.
    struct reef_spill *spill;
    struct reef_mail *parts; // by process and the member that walked
};

// How many processes this member walks for. Each adds one to the stage's progress.
uint32_t reef_processes_to_blame(const struct reef_story *story);

// All members call this together.
struct reef_ledgers reef_ledgers_open(const struct reef_story *story, unsigned threads);
void reef_ledgers_close(struct reef_ledgers *ledgers, unsigned threads);

// For any thread. Returns a ledger for each of the batch's `processes`; free the array with g_free.
struct reef_ledger *reef_ledgers_of_batch(const struct reef_ledgers *ledgers, struct reef_log_cache *cache,
                                          uint32_t batch, struct reef_share *processes);

#endif
