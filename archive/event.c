#include "archive/event.h"

#include "archive/fields.h"

REEF_INLINE uint64_t decode_field(struct reef_bytes *bytes, char field, const struct reef_id_map *maps,
                                  bool *undefined)
{
    uint64_t value = reef_read_field(bytes, field);
    if (!reef_is_reference(field))
        return value;
    uint32_t id = reef_map_id(&maps[reef_reference_of(field)], value);
    *undefined |= id == REEF_NONE;
    return id;
}

REEF_INLINE bool decode_attributes(struct reef_bytes *bytes, const struct reef_id_map *maps,
                                   struct reef_event *event)
{
    struct reef_bytes list = reef_read_body(bytes);
    for (uint64_t left = reef_unpack(&list, 4); left > 0 && !list.failed; left--) {
        struct reef_attribute attribute;
        bool undefined = false;
        attribute.id = (uint32_t)reef_unpack(&list, 4);
        attribute.type = (uint8_t)reef_read_fixed(&list, 1);
        attribute.value = decode_field(&list, reef_field_of_type(attribute.type), maps, &undefined);
        if (!undefined && attribute.id < REEF_ATTRIBUTE_COUNT &&
            attribute.type == reef_attribute_type(attribute.id))
            reef_event_put(event, attribute);
    }
    return !list.failed;
}

// Inlined with a constant layout, this unrolls into a reader for one record.
REEF_INLINE enum reef_decoded decode_record(struct reef_bytes *bytes, const char *layout, size_t count,
                                            const struct reef_id_map *maps, struct reef_event *event)
{
    bool undefined = false;
    if (layout[0] == '!') {
        event->field[0] = decode_field(bytes, layout[1], maps, &undefined);
        return bytes->failed ? REEF_DECODED_GARBAGE : REEF_DECODED_EVENT;
    }
    struct reef_bytes body = reef_read_body(bytes);
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        event->field[i] = decode_field(&body, layout[i], maps, &undefined);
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

enum reef_decoded reef_event_decode(struct reef_bytes *bytes, const struct reef_id_map maps[REEF_REF_KINDS],
                                    struct reef_event *event)
{
    event->made_up = false;
    reef_event_drop_attributes(event);
    event->tail_size = 0;
    uint8_t type = (uint8_t)reef_read_fixed(bytes, 1);
    if (type == REEF_ATTRIBUTE_LIST) {
        if (!decode_attributes(bytes, maps, event))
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
        return decode_record(bytes, layout, sizeof(layout) - 1, maps, event);
        REEF_RECORDS(X) // NOLINT(bugprone-branch-clone): some records are laid out alike
#undef X
    default:
        return type < REEF_BUFFER_FLUSH || reef_read_body(bytes).failed ? REEF_DECODED_GARBAGE
                                                                        : REEF_DECODED_UNKNOWN;
    }
}

REEF_INLINE uint8_t *write_field(uint8_t *out, char field, uint64_t value)
{
    switch (field) {
    case 'b':
        return mempcpy(out, &value, 1);
    case '2':
    case '4':
        return mempcpy(out, &value, (size_t)(field - '0'));
    case 't':
        return mempcpy(out, &value, 8);
    case 's':
        return reef_pack(out, value);
    default:
        if (value != (field == 'q' ? UINT64_MAX : UINT32_MAX))
            return reef_pack(out, value);
        *out = REEF_PACKED_UNDEFINED;
        return out + 1;
    }
}

// `fields` follows a one-byte length, which grows where it is too short.
static uint8_t *finish_length(uint8_t *fields, uint8_t *end)
{
    uint64_t length = (uint64_t)(end - fields);
    if (length < REEF_LONG_LENGTH) {
        fields[-1] = (uint8_t)length;
        return end;
    }
    fields[-1] = REEF_LONG_LENGTH;
    memmove(fields + sizeof length, fields, length);
    memcpy(fields, &length, sizeof length);
    return end + sizeof length;
}

uint8_t *reef_event_encode(const struct reef_event *event, uint8_t *out)
{
    if (event->attribute_count > 0) {
        *out = REEF_ATTRIBUTE_LIST;
        uint8_t *list = out + 2;
        out = reef_pack(list, event->attribute_count);
        for (unsigned i = 0; i < event->attribute_count; i++) {
            const struct reef_attribute *attribute = &event->attributes[i];
            out = reef_pack(out, attribute->id);
            *out++ = attribute->type;
            out = write_field(out, reef_field_of_type(attribute->type), attribute->value);
        }
        out = finish_length(list, out);
    }

    const char *layout = reef_record_layouts[event->type];
    *out++ = event->type;
    if (layout[0] == '!')
        return write_field(out, layout[1], event->field[0]);
    uint8_t *fields = ++out;
    for (size_t i = 0; layout[i]; i++)
        out = write_field(out, layout[i], event->field[i]);
    if (event->tail_size > 0)
        out = mempcpy(out, event->tail, event->tail_size);
    return finish_length(fields, out);
}
