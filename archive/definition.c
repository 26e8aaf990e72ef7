#include "archive/definition.h"

#include "archive/pages.h"

enum { WORTH_COMPRESSING = 512 };

static size_t plain_bound(const struct reef_definition *definition)
{
    size_t size = REEF_PACKED_MAX * (3 + definition->number_count);
    for (size_t i = 0; i < definition->text_count; i++)
        size += strnlen(definition->texts[i], REEF_MAX_NAME) + 1;
    return size;
}

size_t reef_definition_bound(const struct reef_definition *definition)
{
    return REEF_SHORT_HEADER_SIZE + 2 * plain_bound(definition);
}

size_t reef_definition_frame(const struct reef_definition *definition, uint8_t *frame)
{
    uint8_t *payload = frame + REEF_SHORT_HEADER_SIZE;
    uint8_t *out = reef_pack(payload, definition->type);
    out = reef_pack(out, definition->number_count);
    out = reef_pack(out, definition->text_count);
    for (size_t i = 0; i < definition->number_count; i++)
        out = reef_pack(out, definition->numbers[i]);
    for (size_t i = 0; i < definition->text_count; i++) {
        out = mempcpy(out, definition->texts[i], strnlen(definition->texts[i], REEF_MAX_NAME));
        *out++ = 0;
    }

    uint32_t size = (uint32_t)(out - payload);
    struct reef_frame_header header = {
        .kind = REEF_FRAME_DEFINITIONS,
        .header_size = REEF_SHORT_HEADER_SIZE,
        .stored_size = size,
        .expanded_size = size,
    };
    if (size >= WORTH_COMPRESSING) {
        size_t stored = reef_zstd_compress_in_pages(out, size, payload, size);
        if (!ZSTD_isError(stored) && size <= stored * REEF_MAX_DEFINITION_EXPANSION) {
            memcpy(payload, out, stored);
            header.flags = REEF_FRAME_COMPRESSED;
            header.stored_size = (uint32_t)stored;
        }
    }
    reef_frame_finish(&header, frame);
    return REEF_SHORT_HEADER_SIZE + header.stored_size;
}

size_t reef_ranges_add(uint64_t *ranges, size_t count, uint32_t member)
{
    if (count > 0) {
        uint64_t *last = ranges + count - REEF_RANGE_NUMBERS;
        if (last[REEF_RANGE_COUNT] == 1)
            last[REEF_RANGE_STRIDE] = (uint32_t)(member - last[REEF_RANGE_FIRST]);
        if ((uint32_t)(last[REEF_RANGE_FIRST] + last[REEF_RANGE_STRIDE] * last[REEF_RANGE_COUNT]) == member) {
            last[REEF_RANGE_COUNT]++;
            return count;
        }
    }
    ranges[count + REEF_RANGE_FIRST] = member;
    ranges[count + REEF_RANGE_STRIDE] = 1;
    ranges[count + REEF_RANGE_COUNT] = 1;
    return count + REEF_RANGE_NUMBERS;
}
