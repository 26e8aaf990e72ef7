#include "archive/frame.h"

#include "archive/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHECKED_FROM = offsetof(struct reef_frame_header, kind), WORTH_COMPRESSING = 512 };

uint64_t reef_hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

void reef_frame_finish(struct reef_frame_header *header, uint8_t *frame)
{
    header->magic = REEF_FRAME_MAGIC;
    header->payload_checksum = reef_checksum(frame + header->header_size, header->stored_size);
    header->header_checksum =
        reef_checksum((const uint8_t *)header + CHECKED_FROM, header->header_size - CHECKED_FROM);
    memcpy(frame, header, header->header_size);
}

bool reef_frame_compress(struct reef_frame_header *header, const uint8_t *expanded, uint8_t *stored)
{
    size_t size = header->expanded_size;
    if (size < WORTH_COMPRESSING)
        return false;
    size_t stored_size = reef_zstd_compress_in_pages(stored, size, expanded, size);
    if (ZSTD_isError(stored_size) || size > stored_size * REEF_MAX_DEFINITION_EXPANSION)
        return false;
    header->flags = REEF_FRAME_COMPRESSED;
    header->stored_size = (uint32_t)stored_size;
    return true;
}

size_t reef_frame_seal(enum reef_frame_kind kind, uint8_t *frame, size_t size, bool compresses)
{
    uint8_t *payload = frame + REEF_SHORT_HEADER_SIZE;
    struct reef_frame_header header = {
        .kind = kind,
        .header_size = REEF_SHORT_HEADER_SIZE,
        .stored_size = (uint32_t)size,
        .expanded_size = (uint32_t)size,
    };
    if (compresses && reef_frame_compress(&header, payload, payload + size))
        memcpy(payload, payload + size, header.stored_size);
    reef_frame_finish(&header, frame);
    return REEF_SHORT_HEADER_SIZE + header.stored_size;
}

static bool keeps_limits(const struct reef_frame_header *header)
{
    if (!(header->flags & REEF_FRAME_COMPRESSED) && header->stored_size != header->expanded_size)
        return false;
    if (header->kind != REEF_FRAME_EVENTS && header->kind != REEF_FRAME_SAMPLES)
        return (header->expanded_size <= REEF_MAX_DEFINITION_FRAME || header->kind == REEF_FRAME_COPY) &&
               header->expanded_size <= (uint64_t)header->stored_size * REEF_MAX_DEFINITION_EXPANSION;
    return header->header_size >= sizeof *header && header->expanded_size <= REEF_MAX_EVENT_FRAME &&
           header->stored_size <= REEF_MAX_STORED_EVENTS && header->planes <= sizeof(uint64_t) &&
           (uint32_t)header->stamps * header->planes <= header->expanded_size &&
           header->base_ticks <= header->last_ticks && header->depth <= REEF_MAX_DEPTH &&
           header->stated <= header->depth && header->stated <= REEF_MAX_STATED_REGIONS;
}

bool reef_frame_parse_header(const uint8_t *bytes, size_t size, struct reef_frame_header *header)
{
    if (size < REEF_SHORT_HEADER_SIZE)
        return false;
    *header = (struct reef_frame_header){0};
    memcpy(header, bytes, REEF_SHORT_HEADER_SIZE);
    size_t header_size = header->header_size;
    if (header->magic != REEF_FRAME_MAGIC || header_size < REEF_SHORT_HEADER_SIZE ||
        header_size > REEF_MAX_HEADER_SIZE || header_size > size ||
        header->header_checksum != reef_checksum(bytes + CHECKED_FROM, header_size - CHECKED_FROM))
        return false;
    memcpy(header, bytes, header_size < sizeof *header ? header_size : sizeof *header);
    return keeps_limits(header);
}

bool reef_frame_expand(ZSTD_DCtx *zstd, const struct reef_frame_header *header, const uint8_t *payload,
                       uint8_t *expanded)
{
    if (reef_checksum(payload, header->stored_size) != header->payload_checksum)
        return false;
    if (!(header->flags & REEF_FRAME_COMPRESSED)) {
        memcpy(expanded, payload, header->stored_size);
        return true;
    }
    return ZSTD_decompressDCtx(zstd, expanded, header->expanded_size, payload, header->stored_size) ==
           header->expanded_size;
}
