// Finds the other end of each message in one process's journal, in the letters that it has got.
#ifndef REEF_PARTNERS_H
#define REEF_PARTNERS_H

#include "analyzer/explain/blocking.h"
#include "analyzer/pairing/pairing.h"
#include "analyzer/pairing/staging.h"

struct reef_message_sums {
    struct reef_flow_tally *flows;
    GHashTable *staged; // see reef_add_staging
    uint64_t unmatched;
    uint64_t uncertain;
};

struct reef_partners;

// `calls` may be NULL.
struct reef_partners *reef_partners_new(const struct reef_pairing *pairing, uint32_t process,
                                        struct reef_blocking *calls, struct reef_message_sums *sums);

// Each reads what follows the head of its kind of entry.
void reef_partners_read_line(struct reef_partners *partners, struct reef_tape_reader *journal);
void reef_partners_read_end(struct reef_partners *partners, struct reef_tape_reader *journal,
                            uint32_t line_number, unsigned flags);
void reef_partners_read_staging(struct reef_partners *partners, struct reef_tape_reader *journal);

// Settles the ends that have no partner, and frees all.
void reef_partners_finish(struct reef_partners *partners);

#endif
