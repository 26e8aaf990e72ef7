#include "analyzer/store/log_block.h"

static unsigned size_of(uint64_t bits)
{
    return bits ? (unsigned)(71 - __builtin_clzll(bits)) / 8 : 0;
}

REEF_INLINE uint8_t *put_block(uint8_t *out, const uint64_t *numbers, uint32_t count, unsigned width,
                               uint64_t after_ns)
{
    struct reef_log_layout layout = {after_ns, .row_count = count / width};
    layout.column_ends[0] = (uint8_t)size_of((numbers[count - width] - after_ns) | 1);
    uint64_t bits[REEF_WIDEST_RECORD] = {0};
#pragma GCC unroll 4
    for (const uint64_t *record = numbers; record < numbers + count; record += width) {
#pragma GCC unroll 8
        for (unsigned column = 1; column < width; column++)
            bits[column] |= record[column];
    }
    size_t ends[REEF_WIDEST_RECORD] = {layout.column_ends[0]}; // which no store to `out` can change
#pragma GCC unroll 8
    for (unsigned column = 1; column < width; column++)
        layout.column_ends[column] = (uint8_t)(ends[column] = ends[column - 1] + size_of(bits[column]));
    layout.row_size = layout.column_ends[width - 1];
    out = mempcpy(out, &layout, sizeof layout);
    for (const uint64_t *record = numbers; record < numbers + count;
         record += width, out += ends[width - 1]) {
        memcpy(out, &(uint64_t){record[0] - after_ns}, sizeof *record);
#pragma GCC unroll 8
        for (unsigned column = 1; column < width; column++)
            memcpy(out + ends[column - 1], &record[column], sizeof *record);
    }
    return out;
}

struct reef_log_block reef_log_block_store(struct reef_spill *spill, const uint64_t *numbers, uint32_t count,
                                           unsigned width, uint64_t after_ns)
{
    uint8_t bytes[REEF_LARGEST_LOG_BLOCK];
    uint8_t *out =
        width == REEF_WIDTH_OF_TRAILS    ? put_block(bytes, numbers, count, REEF_WIDTH_OF_TRAILS, after_ns)
        : width == REEF_WIDTH_OF_HOLDUPS ? put_block(bytes, numbers, count, REEF_WIDTH_OF_HOLDUPS, after_ns)
                                         : put_block(bytes, numbers, count, width, after_ns);
    // The reader takes eight bytes at a time.
    memset(out, 0, sizeof *numbers);
    size_t size = (size_t)(out - bytes) + sizeof *numbers;
    return (struct reef_log_block){numbers[count - width], reef_spill_put(spill, bytes, size), size};
}
