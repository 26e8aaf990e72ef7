// The decoder of records, for the few loops that must have it inline. Others call reef_event_decode.
#ifndef REEF_EVENT_DECODE_H
#define REEF_EVENT_DECODE_H

#include "archive/fields.h"

REEF_INLINE uint64_t reef_decode_field(struct reef_bytes *bytes, char field, const struct reef_id_map *maps,
                                       bool *undefined)
{
    uint64_t value = reef_read_field(bytes, field);
    if (!reef_is_reference(field))
        return value;
    uint32_t id = reef_map_id(&maps[reef_reference_of(field)], value);
    *undefined |= id == REEF_NONE;
    return id;
}

REEF_INLINE bool reef_decode_attributes(struct reef_bytes *bytes, const struct reef_id_map *maps,
                                        struct reef_event *event)
{
    struct reef_bytes list = reef_read_body(bytes);
    uint64_t seen = 0;
    _Static_assert(REEF_ATTRIBUTE_COUNT <= 64, "one bit for each attribute");
    for (uint64_t left = reef_unpack(&list, 4); left > 0 && !list.failed; left--) {
        struct reef_attribute attribute;
        bool undefined = false;
        attribute.id = (uint32_t)reef_unpack(&list, 4);
        attribute.type = (uint8_t)reef_read_fixed(&list, 1);
        attribute.value = reef_decode_field(&list, reef_field_of_type(attribute.type), maps, &undefined);
        if (undefined || attribute.id >= REEF_ATTRIBUTE_COUNT || seen >> attribute.id & 1 ||
            attribute.type != reef_attribute_type(attribute.id) ||
            event->attribute_count == REEF_MAX_ATTRIBUTES)
            continue;
        seen |= 1ULL << attribute.id;
        event->attributes[event->attribute_count++] = attribute;
    }
    return !list.failed;
}

// Inlined with a constant layout, this unrolls into a reader for one record.
REEF_INLINE enum reef_decoded reef_decode_record(struct reef_bytes *bytes, const char *layout, size_t count,
                                                 const struct reef_id_map *maps, struct reef_event *event)
{
    bool undefined = false;
    if (layout[0] == '!') {
        event->field[0] = reef_decode_field(bytes, layout[1], maps, &undefined);
        return bytes->failed ? REEF_DECODED_GARBAGE : REEF_DECODED_EVENT;
    }
    struct reef_bytes body = reef_read_body(bytes);
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        event->field[i] = reef_decode_field(&body, layout[i], maps, &undefined);
    if (body.failed)
        return REEF_DECODED_GARBAGE;
    // The reader makes these two from the process's definitions.
    if (event->type == REEF_PROGRAM_BEGIN || event->type == REEF_PROGRAM_END)
        return REEF_DECODED_UNKNOWN;
    if (event->type == REEF_METRIC &&
        (event->field[REEF_METRIC_VALUES] != 1 || event->field[REEF_METRIC_TYPE] != OTF2_TYPE_UINT64))
        return REEF_DECODED_UNKNOWN;
    return undefined ? REEF_DECODED_UNDEFINED : REEF_DECODED_EVENT;
}

REEF_INLINE enum reef_decoded reef_decode(struct reef_bytes *bytes, const struct reef_id_map *maps,
                                          struct reef_event *event)
{
    event->made_up = false;
    event->attribute_count = 0;
    event->tail_size = 0;
    uint8_t type = (uint8_t)reef_read_fixed(bytes, 1);
    if (type == REEF_ATTRIBUTE_LIST) {
        if (!reef_decode_attributes(bytes, maps, event))
            return REEF_DECODED_GARBAGE;
        type = (uint8_t)reef_read_fixed(bytes, 1);
    }
    event->type = type;
    if (type == REEF_ENTER || type == REEF_LEAVE) {
        uint64_t region = reef_unpack(bytes, 4);
        event->field[REEF_REGION_FIELD] = reef_map_id(&maps[REEF_REF_REGION], region);
        event->site = reef_map_id(&maps[REEF_REF_SITE], region);
        return bytes->failed ? REEF_DECODED_GARBAGE : REEF_DECODED_EVENT;
    }
    switch (type) {
#define X(name, number, layout) \
    case number:                \
        return reef_decode_record(bytes, layout, sizeof(layout) - 1, maps, event);
        REEF_RECORDS(X) // NOLINT(bugprone-branch-clone): some records are laid out alike
#undef X
    default:
        return type < REEF_BUFFER_FLUSH || reef_read_body(bytes).failed ? REEF_DECODED_GARBAGE
                                                                        : REEF_DECODED_UNKNOWN;
    }
}

#endif
