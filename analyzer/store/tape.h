// Groups of numbers that are written once and then read in their order. They lie in a spill.
#ifndef REEF_TAPE_H
#define REEF_TAPE_H

#include "analyzer/store/spill.h"
#include "analyzer/store/time_steps.h"

struct reef_tape {
    uint64_t place; // of its only block, or else of the list of its blocks
    uint32_t size;
    uint32_t blocks;
};

enum { REEF_TAPE_BLOCK = 16 << 10, REEF_LONGEST_GROUP = 12 };

// A smaller number is its one byte. The first byte of any other holds this flag, the number's lowest four
// bits, and in three more how many bytes follow, less one. So most times, which are under 4 us, take two
// bytes.
enum { REEF_LONG_NUMBER = 0x80 };

struct reef_tape_writer {
    uint8_t *at;
    uint8_t *limit; // a group that begins before this has room
    uint8_t *start;
    struct reef_spill *spill;
    GArray *blocks;
    uint32_t block_size;
};

// The block size for that many tapes that are open side by side.
uint32_t reef_tape_block_for(uint32_t tapes);

static inline struct reef_tape_writer reef_tape_begin(struct reef_spill *spill, uint32_t block_size)
{
    return (struct reef_tape_writer){.spill = spill, .block_size = block_size};
}

// The writer can then write another.
struct reef_tape reef_tape_end(struct reef_tape_writer *writer);

void reef_tape_make_room(struct reef_tape_writer *writer);

REEF_INLINE void reef_tape_write(struct reef_tape_writer *writer, const uint64_t *numbers, size_t count)
{
    if (G_UNLIKELY((uintptr_t)writer->at >= (uintptr_t)writer->limit))
        reef_tape_make_room(writer);
    uint8_t *at = writer->at;
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < REEF_LONG_NUMBER) {
            *at++ = (uint8_t)numbers[i];
            continue;
        }
        uint64_t rest = numbers[i] >> 4;
        size_t further = (size_t)(63 - __builtin_clzll(rest)) / 8;
        *at = (uint8_t)(REEF_LONG_NUMBER + (numbers[i] & 15) * 8 + further);
        memcpy(at + 1, &rest, sizeof rest);
        at += 2 + further;
    }
    writer->at = at;
}

// A group is a struct of up to REEF_LONGEST_GROUP uint64_t, so that writer and reader name its numbers alike.
#define REEF_TAPE_WRITE(writer, type, ...)                  \
    reef_tape_write(writer,                                 \
                    ((union {                               \
                        type group;                         \
                        uint64_t numbers[sizeof(type) / 8]; \
                    }){.group = {__VA_ARGS__}})             \
                        .numbers,                           \
                    sizeof(type) / 8)

struct reef_tape_reader {
    const uint8_t *at;
    const uint8_t *end;
    uint8_t *buffer;
    struct reef_spill *spill;
    struct reef_tape *blocks; // NULL for a tape of one
    struct reef_tape tape;
    uint32_t next_block;
    uint32_t room;
};

// `tape` may be NULL, for an empty one. A reader that is all zero is at its end too.
struct reef_tape_reader reef_tape_open(struct reef_spill *spill, const struct reef_tape *tape);
void reef_tape_close(struct reef_tape_reader *reader);

// False at the tape's end.
bool reef_tape_next_block(struct reef_tape_reader *reader);

REEF_INLINE bool reef_tape_has_more(struct reef_tape_reader *reader)
{
    return G_LIKELY(reader->at != reader->end) || reef_tape_next_block(reader);
}

REEF_INLINE bool reef_tape_read(struct reef_tape_reader *reader, void *group, size_t count)
{
    if (!reef_tape_has_more(reader)) {
        memset(group, 0, count * sizeof(uint64_t));
        return false;
    }
    const uint8_t *at = reader->at;
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        uint64_t number = *at++;
        if (number >= REEF_LONG_NUMBER) {
            size_t length = 1 + number % 8;
            number = reef_load_bytes(at, length) << 4 | (number - REEF_LONG_NUMBER) / 8;
            at += length;
        }
        memcpy((uint64_t *)group + i, &number, sizeof number);
    }
    reader->at = at;
    return true;
}

// At the tape's end it gives false, and zeros.
#define REEF_TAPE_READ(reader, group) reef_tape_read(reader, group, sizeof *(group) / 8)

// Adds any bytes, such as those from a reader's `at` to its `end`.
void reef_tape_add_block(struct reef_tape_writer *writer, const uint8_t *bytes, size_t size);

// The bytes of a tape that was written as one such block.
GByteArray *reef_tape_parcel(struct reef_spill *spill, const struct reef_tape *tape);

// An id as a number that is short for REEF_NONE too, and back.
static inline uint64_t reef_short_id(uint32_t id)
{
    return (uint32_t)(id + 1);
}

static inline uint32_t reef_long_id(uint64_t number)
{
    return (uint32_t)number - 1;
}

#endif
