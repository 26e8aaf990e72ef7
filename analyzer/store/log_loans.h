// Lets the members of a crew read each other's logs. What one has borrowed stays in its own spill.
#ifndef REEF_LOG_LOANS_H
#define REEF_LOG_LOANS_H

#include "analyzer/store/log.h"

// All members have the same array of logs, and each has written some.
struct reef_log_shelf {
    struct reef_spill *spill;
    struct reef_log *logs;
    size_t count;
    const void *context;
    uint32_t (*writer_of)(const void *context, size_t log);
    // For another member's log of times and ids: this one's id for each. NULL for any other log.
    const uint32_t *(*ids_in)(const void *context, size_t log);
};

// All members call these two together. In between, no log may change. NULL stands for a crew of one.
struct reef_log_loans *reef_log_loans_open(const struct reef_log_shelf *shelf);
void reef_log_loans_close(struct reef_log_loans *loans);

// For any thread. The first fetches the list of pages, the second a full page with its blocks.
void reef_borrow_log(struct reef_log_loans *loans, const struct reef_log *log);
struct reef_log_block reef_borrow_page(struct reef_log_loans *loans, const struct reef_log *log,
                                       uint32_t page);

#endif
