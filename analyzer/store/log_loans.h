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
    // The times that this member mostly reads. Blocks about others come only once they are missed.
    uint64_t from_ns;
    uint64_t until_ns;
};

// All members call these two together. In between, no log may change. NULL stands for a crew of one.
struct reef_log_loans *reef_log_loans_open(const struct reef_log_shelf *shelf);
void reef_log_loans_close(struct reef_log_loans *loans);

// Fetches neighbours on the shelf with fewer questions than reading them would take. None of them may have
// been read yet, or be read meanwhile.
void reef_borrow_logs_ahead(struct reef_log_loans *loans, const struct reef_log *first, size_t count);

// For any thread. The first fetches the list of pages. The second gives the list of one page, or of the
// blocks after the last, and fetches those of the shelf's times, or all.
void reef_borrow_log(struct reef_log_loans *loans, const struct reef_log *log);
void reef_borrow_page(struct reef_log_loans *loans, const struct reef_log *log, uint32_t page, bool needs_all,
                      struct reef_log_page *list);

#endif
