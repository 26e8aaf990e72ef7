// Decodes an archive's records, with its ids turned into the trace's.
#ifndef REEF_PLAIN_DECODE_H
#define REEF_PLAIN_DECODE_H

#include "archive/plain/plain.h"

// For a field that is a reference.
REEF_INLINE OTF2_MappingType reef_plain_mapping_of(char field)
{
    static const OTF2_MappingType mappings[REEF_REF_KINDS] = {
        [REEF_REF_REGION] = OTF2_MAPPING_REGION,  [REEF_REF_STRING] = OTF2_MAPPING_STRING,
        [REEF_REF_GROUP] = OTF2_MAPPING_GROUP,    [REEF_REF_COMM] = OTF2_MAPPING_COMM,
        [REEF_REF_WINDOW] = OTF2_MAPPING_RMA_WIN, [REEF_REF_FILE] = OTF2_MAPPING_IO_HANDLE,
        [REEF_REF_COUNTER] = OTF2_MAPPING_METRIC, [REEF_REF_SITE] = OTF2_MAPPING_SOURCE_CODE_LOCATION,
    };
    return mappings[reef_reference_of(field)];
}

// Adds the attributes that we know.
void reef_plain_read_attributes(const struct reef_plain *plain, const struct reef_plain_location *location,
                                struct reef_bytes list, struct reef_event *event);

// Reads the fields of a record that has a layout. One that refers to REEF_IGNORED counts as unknown.
enum reef_decoded reef_plain_read_fields(const struct reef_plain *plain,
                                         const struct reef_plain_location *location,
                                         struct reef_raw_event raw, uint64_t fields[REEF_MAX_FIELDS]);

// Unless the event has it already, or is full.
void reef_event_add_attribute(struct reef_event *event, enum reef_attribute_id id, uint64_t value);

#endif
