// Shares a store's files out among a crew and its threads. The batches are the same for any number of them.
#ifndef REEF_PLAIN_BATCHES_H
#define REEF_PLAIN_BATCHES_H

#include "archive/plain/store_reader.h"

// Consecutive files.
struct reef_batch {
    uint32_t number;
    guint first;
    guint end;
};

typedef bool reef_batch_worker(void *context, struct reef_store_reader *reader, struct reef_batch batch,
                               GError **error);

// Stops at the first failure.
bool reef_for_each_batch(const char *doing, const struct reef_store *store, unsigned threads,
                         reef_batch_worker *work, void *context, GError **error);

#endif
