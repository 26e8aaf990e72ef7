#include "archive/event.h"

#include "archive/event_decode.h"

enum reef_decoded reef_event_decode(struct reef_bytes *bytes, const struct reef_id_map maps[REEF_REF_KINDS],
                                    struct reef_event *event)
{
    // A copy stays in registers, where the original could be changed by any byte that is stored.
    struct reef_bytes rest = {bytes->at, bytes->end, bytes->failed};
    enum reef_decoded decoded = reef_decode(&rest, maps, event);
    bytes->at = rest.at;
    bytes->failed = rest.failed;
    return decoded;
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
