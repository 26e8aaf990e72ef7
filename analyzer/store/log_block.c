#include "analyzer/store/log_block.h"

#include "archive/encode.h"

// Loops with this as a constant are far shorter.
enum { USUAL_WIDTH = 2 };

// A column is its first number, a size, and the others in that size: times as their distance from the one
// before, all else by the bits in which it differs from the first.

REEF_INLINE uint64_t difference(const uint64_t *column, size_t at, unsigned width, bool is_time)
{
    return is_time ? column[at] - column[at - width] : column[at] ^ column[0];
}

REEF_INLINE uint8_t *put_column(uint8_t *out, const uint64_t *column, uint32_t count, unsigned width,
                                bool is_time)
{
    uint64_t bits = 0;
    for (size_t at = width; at < count; at += width)
        bits |= difference(column, at, width, is_time);
    unsigned size = bits ? (unsigned)(71 - __builtin_clzll(bits)) / 8 : 0;
    out = mempcpy(out, column, sizeof *column);
    *out++ = (uint8_t)size;
    if (size == 0)
        return out;
    for (size_t at = width; at < count; at += width, out += size) {
        uint64_t number = difference(column, at, width, is_time);
        memcpy(out, &number, sizeof number);
    }
    return out;
}

REEF_INLINE uint8_t *put_columns(uint8_t *out, const uint64_t *numbers, uint32_t count, unsigned width)
{
    out = put_column(out, numbers, count, width, true);
    for (unsigned column = 1; column < width; column++)
        out = put_column(out, numbers + column, count, width, false);
    return out;
}

struct reef_log_block reef_log_block_store(struct reef_spill *spill, const uint64_t *numbers, uint32_t count,
                                           unsigned width)
{
    uint8_t bytes[REEF_LARGEST_LOG_BLOCK];
    uint8_t *out = mempcpy(bytes, &count, sizeof count);
    out = width == USUAL_WIDTH ? put_columns(out, numbers, count, USUAL_WIDTH)
                               : put_columns(out, numbers, count, width);
    // The reader takes eight bytes at a time.
    memset(out, 0, sizeof *numbers);
    size_t size = (size_t)(out - bytes) + sizeof *numbers;
    return (struct reef_log_block){numbers[count - width], reef_spill_put(spill, bytes, size), size};
}

REEF_INLINE const uint8_t *get_column(const uint8_t *in, uint64_t *column, uint32_t count, unsigned width,
                                      bool is_time)
{
    uint64_t base;
    memcpy(&base, in, sizeof base);
    unsigned size = in[sizeof base];
    in += sizeof base + 1;
    column[0] = base;
    if (size == 0) {
        for (size_t at = width; at < count; at += width)
            column[at] = base;
        return in;
    }
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    for (size_t at = width; at < count; at += width, in += size) {
        uint64_t number;
        memcpy(&number, in, sizeof number);
        column[at] = is_time ? base += number & mask : base ^ (number & mask);
    }
    return in;
}

REEF_INLINE void get_columns(const uint8_t *in, uint64_t *numbers, uint32_t count, unsigned width)
{
    in = get_column(in, numbers, count, width, true);
    for (unsigned column = 1; column < width; column++)
        in = get_column(in, numbers + column, count, width, false);
}

uint32_t reef_log_block_expand(const uint8_t *bytes, unsigned width, uint64_t *numbers)
{
    uint32_t count;
    memcpy(&count, bytes, sizeof count);
    if (width == USUAL_WIDTH)
        get_columns(bytes + sizeof count, numbers, count, USUAL_WIDTH);
    else
        get_columns(bytes + sizeof count, numbers, count, width);
    return count;
}
