// The frames of a packed archive. docs/format.md is the specification.
#ifndef REEF_PLAIN_PACKED_H
#define REEF_PLAIN_PACKED_H

#include "archive/plain/framing.h"

#include <glib.h>
#include <zstd.h>

#define REEF_PACKED_INDEX "reeftrace.packed"
#define REEF_PACKED_PREFIX "reeftrace packed "
#define REEF_PACKED_PARTS "parts"

enum { REEF_PACKED_VERSION = 1, REEF_LARGEST_PACKED_FRAME = REEF_LARGEST_CHUNK + (1 << 20) };

struct reef_packed_header {
    uint32_t checksum; // of all that follows it in the frame
    uint32_t stored_size;
    uint64_t base_ticks;
    uint32_t expanded_size;
    uint16_t stamps;
    uint8_t planes;
    uint8_t starts_chunk;
};

// The column of times in an expanded frame.
struct reef_stamps {
    const uint8_t *next;
    uint32_t count;
    uint32_t left;
    uint8_t planes;
};

REEF_INLINE uint64_t reef_next_difference(struct reef_stamps *stamps)
{
    const uint8_t *plane = stamps->next++;
    uint64_t difference = 0;
    for (unsigned i = 0; i < stamps->planes; i++, plane += stamps->count)
        difference |= (uint64_t)*plane << 8 * i;
    stamps->left--;
    return difference;
}

// An expanded frame. It points into a buffer that is the caller's.
struct reef_columns {
    struct reef_packed_header header;
    struct reef_bytes records;
    struct reef_stamps stamps;
};

bool reef_packed_header_is_sound(const struct reef_packed_header *header);

// `frame` is a sound header and its payload. False if it is damaged.
bool reef_packed_expand(ZSTD_DCtx *zstd, const uint8_t *frame, GByteArray *buffer,
                        struct reef_columns *columns);

// Puts the timestamps back among the records, which gives the bytes of the file. False if they do not fit.
bool reef_packed_join(struct reef_columns columns, GByteArray *out);

#endif
