// For the switch that keeps Huffman coding on at zstd's fastest levels. An older library ignores it.
#define ZSTD_STATIC_LINKING_ONLY
#include "archive/compress.h"

#include "archive/pages.h"

enum { PLANES = sizeof(uint32_t), WORTH_COMPRESSING = 64 };
enum { HUFFMAN_ON = 1, HUFFMAN_OFF = 2 };

// Splits the time differences into byte planes. Returns how many planes are not all zero.
static unsigned split_planes(const struct reef_block *block, size_t stamps,
                             struct reef_compressor *compressor, uint64_t *span)
{
    // In two steps, each simple enough for the compiler to turn into vector code.
    const uint32_t *restrict backwards = &block->words[REEF_BLOCK_DATA / 4 - stamps];
    uint32_t *restrict differences = compressor->differences;
    uint32_t all_bits = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < stamps; i++) {
        differences[i] = backwards[stamps - 1 - i];
        all_bits |= differences[i];
        sum += differences[i];
    }
    *span = sum;
    unsigned count = all_bits ? PLANES - (unsigned)__builtin_clz(all_bits) / 8 : 0;
    for (unsigned plane = 0; plane < count; plane++) {
        uint8_t *restrict bytes = compressor->planes + plane * stamps;
        for (size_t i = 0; i < stamps; i++)
            bytes[i] = (uint8_t)(differences[i] >> 8 * plane);
    }
    return count;
}

// Either only looks for matches, or skips them and leaves all to the Huffman coder. Doing both takes
// twice as long on frames this small, for next to no gain.
static ZSTD_CCtx *create_context(bool for_noise)
{
    ZSTD_CCtx *context = reef_zstd_context_in_pages();
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, -4096);
        ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, for_noise ? 6 : 12);
        ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, 12);
        ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, for_noise ? 7 : 5);
        ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, HUFFMAN_OFF);
    }
    return context;
}

// Huffman coding spends at least a bit on each byte, so a plane of nearly all zeros is better matched.
static bool is_noise(const uint8_t *plane, size_t size)
{
    uint16_t others = 0;
    for (size_t i = 0; i < size; i++)
        others += plane[i] != 0;
    return others > size / 16;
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
    if (!compressor->for_repeats)
        compressor->for_repeats = create_context(false);
    if (!compressor->for_noise)
        compressor->for_noise = create_context(true);
    if (!compressor->for_repeats || !compressor->for_noise)
        return false;

    // Where events come so fast that compressing them shows in the run time, size gives way to speed.
    bool in_a_hurry = header->last_ticks - header->base_ticks < header->stamps * compressor->hurry_ticks;
    ZSTD_CCtx_setParameter(compressor->for_repeats, ZSTD_c_compressionLevel, in_a_hurry ? -1 : 3);
    ZSTD_CCtx_setParameter(compressor->for_noise, ZSTD_c_literalCompressionMode,
                           in_a_hurry ? HUFFMAN_OFF : HUFFMAN_ON);
    if (!append_compressed(compressor, header, compressor->for_repeats, records, record_bytes))
        return false;

    // Each plane has statistics of its own.
    for (size_t i = 0; i < header->planes; i++) {
        const uint8_t *plane = compressor->planes + i * header->stamps;
        ZSTD_CCtx *context =
            is_noise(plane, header->stamps) ? compressor->for_noise : compressor->for_repeats;
        if (!append_compressed(compressor, header, context, plane, header->stamps))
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
    unsigned planes = split_planes(block, stamps, compressor, &span);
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
    ZSTD_freeCCtx(compressor->for_repeats);
    ZSTD_freeCCtx(compressor->for_noise);
    compressor->for_repeats = compressor->for_noise = NULL;
}
