// For the switch that keeps Huffman coding on at zstd's fastest levels. An older library ignores it.
#define ZSTD_STATIC_LINKING_ONLY
#include "archive/compress.h"

enum { PLANES = sizeof(uint32_t), WORTH_COMPRESSING = 64 };

// Splits the time differences into byte planes. Returns how many planes are not all zero.
static unsigned split_planes(const struct reef_block *block, size_t stamps, uint8_t *restrict planes,
                             uint64_t *span)
{
    // Plain loops in one direction, which the compiler turns into vector code.
    const uint32_t *restrict differences = &block->words[REEF_BLOCK_DATA / 4 - stamps];
    uint32_t all_bits = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < stamps; i++) {
        all_bits |= differences[i];
        sum += differences[i];
    }
    *span = sum;
    unsigned count = all_bits ? PLANES - (unsigned)__builtin_clz(all_bits) / 8 : 0;
    for (unsigned plane = 0; plane < count; plane++, planes += stamps)
        for (size_t i = 0; i < stamps; i++)
            planes[i] = (uint8_t)(differences[stamps - 1 - i] >> 8 * plane);
    return count;
}

static ZSTD_CCtx *create_context(int level, int hash_log)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
        ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, hash_log);
        ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1);
    }
    return context;
}

static bool append_compressed(struct reef_compressor *compressor, struct reef_frame_header *header,
                              ZSTD_CCtx *context, const uint8_t *column, size_t size)
{
    size_t used = sizeof *header + header->stored_size;
    size_t stored =
        ZSTD_compress2(context, compressor->frame + used, sizeof compressor->frame - used, column, size);
    if (ZSTD_isError(stored))
        return false;
    header->stored_size += (uint32_t)stored;
    return true;
}

static bool compress_columns(struct reef_compressor *compressor, struct reef_frame_header *header,
                             const uint8_t *records, size_t record_bytes)
{
    if (!compressor->records)
        compressor->records = create_context(1, 11);
    // Times are noise to a match finder, so have it skip them, and leave the work to the Huffman coder.
    if (!compressor->times)
        compressor->times = create_context(-4096, 6);
    if (!compressor->records || !compressor->times ||
        !append_compressed(compressor, header, compressor->records, records, record_bytes))
        return false;

    // Each plane has statistics of its own. The high ones are mostly zeros, which matches do shrink.
    for (size_t plane = 0; plane < header->planes; plane++) {
        ZSTD_CCtx *context = plane == 0 ? compressor->times : compressor->records;
        if (!append_compressed(compressor, header, context, compressor->planes + plane * header->stamps,
                               header->stamps))
            return false;
    }
    return header->stored_size < header->expanded_size;
}

size_t reef_compress_block(struct reef_compressor *compressor, const struct reef_block *block)
{
    uint64_t fill = reef_block_fill(block);
    size_t record_bytes = reef_fill_bytes(fill);
    size_t stamps = reef_fill_stamps(fill);
    uint64_t span;
    unsigned planes = split_planes(block, stamps, compressor->planes, &span);
    struct reef_frame_header header = {
        .kind = REEF_FRAME_EVENTS,
        .header_size = sizeof header,
        .expanded_size = (uint32_t)(record_bytes + planes * stamps),
        .base_ticks = block->base_ticks,
        .last_ticks = block->base_ticks + span,
        .location = block->location,
        .sequence = block->sequence,
        .depth = block->depth,
        .stated = (uint16_t)block->stated,
        .events = (uint16_t)reef_fill_events(fill),
        .stamps = (uint16_t)stamps,
        .planes = (uint8_t)planes,
        .source = (uint8_t)block->source,
    };

    if (header.expanded_size >= WORTH_COMPRESSING &&
        compress_columns(compressor, &header, block->data, record_bytes)) {
        header.flags = REEF_FRAME_COMPRESSED;
    } else {
        uint8_t *payload = compressor->frame + sizeof header;
        memcpy(payload, block->data, record_bytes);
        memcpy(payload + record_bytes, compressor->planes, planes * stamps);
        header.stored_size = header.expanded_size;
    }
    reef_frame_finish(&header, compressor->frame);
    return sizeof header + header.stored_size;
}

void reef_compressor_release(struct reef_compressor *compressor)
{
    ZSTD_freeCCtx(compressor->records);
    ZSTD_freeCCtx(compressor->times);
    compressor->records = compressor->times = NULL;
}
