#include "archive/plain/decode.h"

void reef_event_add_attribute(struct reef_event *event, enum reef_attribute_id id, uint64_t value)
{
    OTF2_Type type = reef_attribute_type(id);
    value &= type == OTF2_TYPE_UINT64 ? UINT64_MAX : type == OTF2_TYPE_UINT8 ? UINT8_MAX : UINT32_MAX;
    reef_event_put(event, (struct reef_attribute){id, type, value});
}

static uint32_t location_meant(const struct reef_plain *plain, const struct reef_plain_location *location,
                               uint64_t id)
{
    const struct reef_id_table *table = location->mappings[OTF2_MAPPING_LOCATION];
    uint32_t mapped = table ? reef_id_table_find(table, id) : REEF_NONE;
    return mapped == REEF_NONE ? reef_plain_find_location(plain, id) : mapped;
}

void reef_plain_read_attributes(const struct reef_plain *plain, const struct reef_plain_location *location,
                                struct reef_bytes list, struct reef_event *event)
{
    for (uint64_t left = reef_unpack(&list, 4); left > 0; left--) {
        uint32_t id = reef_plain_id(plain, location, OTF2_MAPPING_ATTRIBUTE, reef_unpack(&list, 4));
        uint8_t type = (uint8_t)reef_read_fixed(&list, 1);
        uint64_t value = reef_read_field(&list, reef_field_of_type(type));
        if (list.failed)
            return;
        if (id == REEF_NONE)
            continue;
        char field = reef_field_of_type(reef_attribute_type(id));
        bool is_defined = true;
        if (id == REEF_ATTRIBUTE_STREAM && type == OTF2_TYPE_LOCATION) {
            uint32_t stream = location_meant(plain, location, value);
            is_defined = stream != REEF_NONE;
            value = is_defined ? reef_plain_location_at(plain, stream)->stream : 0;
        } else if (reef_is_reference(field)) {
            value = reef_plain_id(plain, location, reef_plain_mapping_of(field), value);
            is_defined = value != REEF_NONE;
        }
        if (is_defined)
            reef_event_add_attribute(event, id, value);
    }
}

enum reef_decoded reef_plain_read_fields(const struct reef_plain *plain,
                                         const struct reef_plain_location *location,
                                         struct reef_raw_event raw, uint64_t fields[REEF_MAX_FIELDS])
{
    enum reef_decoded outcome = REEF_DECODED_EVENT;
    const char *layout = reef_record_layouts[raw.type];
    for (layout += *layout == '!'; *layout; layout++, fields++) {
        *fields = reef_read_field(&raw.fields, *layout);
        if (!reef_is_reference(*layout))
            continue;
        *fields = reef_plain_id(plain, location, reef_plain_mapping_of(*layout), *fields);
        if (*fields >= REEF_IGNORED)
            outcome = *fields == REEF_NONE ? REEF_DECODED_UNDEFINED : REEF_DECODED_UNKNOWN;
    }
    return raw.fields.failed ? REEF_DECODED_GARBAGE : outcome;
}
