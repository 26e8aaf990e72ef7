// One block of a log as it is stored, and searched: rows of one size, each column in as few bytes as it
// needs.
#ifndef REEF_LOG_BLOCK_H
#define REEF_LOG_BLOCK_H

#include "analyzer/store/spill.h"
#include "archive/encode.h"

enum {
    REEF_LOG_NUMBERS = 1024,
    REEF_WIDEST_RECORD = 8,
    REEF_LARGEST_LOG_BLOCK = 8 * REEF_LOG_NUMBERS + 16 * REEF_WIDEST_RECORD,
};

// Loops with these as constants are far shorter.
enum { REEF_WIDTH_OF_TRAILS = 2, REEF_WIDTH_OF_HOLDUPS = 7 };

struct reef_log_block {
    uint64_t last_ns;
    uint64_t place : REEF_SPILL_PLACE_BITS;
    uint64_t size : 16; // 0 for a block or page that is still with another member of the crew
};

// The rows follow this. Their times count from `after_ns`, which is the last of the block before, or 0.
struct reef_log_layout {
    uint64_t after_ns;
    uint8_t column_ends[REEF_WIDEST_RECORD];
    uint32_t row_size;
    uint32_t row_count;
};

// `count` numbers are records of `width`, each beginning with its time.
struct reef_log_block reef_log_block_store(struct reef_spill *spill, const uint64_t *numbers, uint32_t count,
                                           unsigned width, uint64_t after_ns);

REEF_INLINE uint64_t reef_log_number(const struct reef_log_layout *layout, const uint8_t *row,
                                     unsigned column)
{
    if (column == 0)
        return layout->after_ns + reef_load_bytes(row, layout->column_ends[0]);
    size_t start = layout->column_ends[column - 1];
    return reef_load_bytes(row + start, layout->column_ends[column] - start);
}

REEF_INLINE void reef_log_unpack(const struct reef_log_layout *layout, const uint8_t *row, unsigned width,
                                 uint64_t *restrict record)
{
    record[0] = reef_log_number(layout, row, 0);
#pragma GCC unroll 8
    for (unsigned column = 1; column < width; column++)
        record[column] = reef_log_number(layout, row, column);
}

#endif
