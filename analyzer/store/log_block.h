// One block of a log as it is stored: column by column, each in as few bytes as its numbers need.
#ifndef REEF_LOG_BLOCK_H
#define REEF_LOG_BLOCK_H

#include "analyzer/store/spill.h"

enum {
    REEF_LOG_NUMBERS = 1024,
    REEF_WIDEST_RECORD = 8,
    REEF_LARGEST_LOG_BLOCK = 8 * REEF_LOG_NUMBERS + 16 * REEF_WIDEST_RECORD,
};

struct reef_log_block {
    uint64_t last_ns;
    uint64_t place : REEF_SPILL_PLACE_BITS;
    uint64_t size : 16; // 0 while it is still with another member of the crew
};

// `count` numbers are records of `width`, each beginning with its time.
struct reef_log_block reef_log_block_store(struct reef_spill *spill, const uint64_t *numbers, uint32_t count,
                                           unsigned width);

// Returns how many numbers the bytes held.
uint32_t reef_log_block_expand(const uint8_t *bytes, unsigned width, uint64_t *numbers);

#endif
