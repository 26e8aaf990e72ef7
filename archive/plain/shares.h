// Shares a store's files out among threads. The shares are the same for any number of threads.
#ifndef REEF_PLAIN_SHARES_H
#define REEF_PLAIN_SHARES_H

#include "archive/plain/store_reader.h"

// Consecutive files.
struct reef_share {
    uint32_t number;
    guint first;
    guint end;
};

typedef bool reef_share_worker(void *context, struct reef_store_reader *reader, struct reef_share share,
                               GError **error);

// Stops at the first failure.
bool reef_for_each_share(const char *doing, const struct reef_store *store, unsigned threads,
                         reef_share_worker *work, void *context, GError **error);

#endif
