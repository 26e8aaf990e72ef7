// Turns a block into a frame.
#ifndef REEF_COMPRESS_H
#define REEF_COMPRESS_H

#include "archive/frame.h"

// Start from all zeros. Serves one thread at a time.
struct reef_compressor {
    uint64_t hurry_ticks; // a block whose timestamps average closer than this is compressed lightly
    ZSTD_CCtx *for_repeats;
    ZSTD_CCtx *for_noise;
    uint32_t differences[REEF_BLOCK_DATA / 4];
    uint8_t planes[REEF_BLOCK_DATA];
    uint8_t frame[sizeof(struct reef_frame_header) + REEF_MAX_STORED_EVENTS];
};

// Returns the size of the frame in `compressor->frame`. Cannot fail: without memory it stores plain bytes.
size_t reef_compress_block(struct reef_compressor *compressor, const struct reef_block *block);

void reef_compressor_release(struct reef_compressor *compressor);

#endif
