// Frames: the checksummed, self-contained pieces that a process appends to its files.
#ifndef REEF_FRAME_H
#define REEF_FRAME_H

#include "archive/block.h"

#include <zstd.h>

#define REEF_FRAME_MAGIC 0xfe465289U

enum reef_frame_kind {
    REEF_FRAME_DEFINITIONS = 1,
    REEF_FRAME_EVENTS = 2,
    REEF_FRAME_SAMPLES = 3,
    REEF_FRAME_COPY = 4,
};

enum { REEF_FRAME_COMPRESSED = 1 };

// A frame of definitions, or a copy of the live buffers, stores the fields up to `base_ticks` only.
struct reef_frame_header {
    uint32_t magic;
    uint32_t header_checksum; // of the rest of the header
    uint8_t kind;
    uint8_t flags;
    uint16_t header_size;
    uint32_t stored_size;
    uint32_t expanded_size;
    uint32_t payload_checksum;

    uint64_t base_ticks;
    uint64_t last_ticks;
    uint32_t location;
    uint32_t sequence;
    uint32_t depth;
    uint16_t stated;
    uint16_t events;
    uint16_t stamps;
    uint8_t planes;
    uint8_t source;
    uint32_t reserved;
};
_Static_assert(sizeof(struct reef_frame_header) == 64, "the frame's layout");

enum {
    REEF_SHORT_HEADER_SIZE = offsetof(struct reef_frame_header, base_ticks),
    REEF_MAX_HEADER_SIZE = 256,
    REEF_MAX_STORED_EVENTS = REEF_MAX_EVENT_FRAME + 2048,
};

uint64_t reef_hash(const void *data, size_t size);

static inline uint32_t reef_checksum(const void *data, size_t size)
{
    return (uint32_t)reef_hash(data, size);
}

// Fills in the header's magic, sizes and checksums for a payload that follows it at once.
void reef_frame_finish(struct reef_frame_header *header, uint8_t *frame);

// Compresses a payload into as much room, and notes that in the header. False if that does not pay.
bool reef_frame_compress(struct reef_frame_header *header, const uint8_t *expanded, uint8_t *stored);

// Makes a frame of the `size` bytes that follow the room for a short header, and returns its size.
// To compress, it needs room for as many bytes again after them.
size_t reef_frame_seal(enum reef_frame_kind kind, uint8_t *frame, size_t size, bool compresses);

// True if `bytes` begin with a sound header that keeps the format's limits.
bool reef_frame_parse_header(const uint8_t *bytes, size_t size, struct reef_frame_header *header);

// Verifies the payload, and expands it to `header->expanded_size` bytes.
bool reef_frame_expand(ZSTD_DCtx *zstd, const struct reef_frame_header *header, const uint8_t *payload,
                       uint8_t *expanded);

#endif
