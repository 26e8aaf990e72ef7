// Writes one file of packed frames.
#ifndef REEF_PLAIN_PACKER_H
#define REEF_PLAIN_PACKER_H

#include "archive/error.h"
#include "archive/plain/packed.h"

#include <stdio.h>

struct reef_packer {
    uint64_t offset;     // of the frame that is being filled
    GByteArray *records; // its contents so far
    uint64_t ticks;      // the latest timestamp; set to 0 for a new file
    uint64_t last_chunk; // the offset of the latest frame that starts a chunk

    char *path;
    FILE *out;
    int cause; // the errno of the first failure
    ZSTD_CCtx *zstd;
    struct reef_packed_header header;
    GArray *differences;
    GByteArray *frame;
};

// The file begins with `first_line`. Even after a failure, close it.
bool reef_packer_open(struct reef_packer *packer, const char *path, const char *first_line, GError **error);
bool reef_packer_close(struct reef_packer *packer, GError **error);

// Ends the frame, unless it is empty.
void reef_packer_flush(struct reef_packer *packer);

// Adds bytes as they are, in frames of up to `limit`.
void reef_packer_add_bytes(struct reef_packer *packer, const uint8_t *bytes, size_t size, size_t limit);

// Adds a chunk of events, with their timestamps in a column of their own. It need not be sound.
void reef_packer_add_chunk(struct reef_packer *packer, const uint8_t *bytes, size_t size, size_t limit);

#endif
