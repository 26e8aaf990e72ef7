#include "archive/definition.h"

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

size_t reef_definition_encode(const struct reef_definition *definition, uint8_t *payload)
{
    uint8_t *out = reef_pack(payload, definition->type);
    out = reef_pack(out, definition->number_count);
    out = reef_pack(out, definition->text_count);
    for (size_t i = 0; i < definition->number_count; i++)
        out = reef_pack(out, definition->numbers[i]);
    for (size_t i = 0; i < definition->text_count; i++) {
        out = mempcpy(out, definition->texts[i], strnlen(definition->texts[i], REEF_MAX_NAME));
        *out++ = 0;
    }
    return (size_t)(out - payload);
}

size_t reef_definition_frame(const struct reef_definition *definition, uint8_t *frame)
{
    size_t size = reef_definition_encode(definition, frame + REEF_SHORT_HEADER_SIZE);
    return reef_frame_seal(REEF_FRAME_DEFINITIONS, frame, size, true);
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
