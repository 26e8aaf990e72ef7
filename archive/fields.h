// Reads the fields of OTF2's records, by the letters of archive/records.h.
#ifndef REEF_FIELDS_H
#define REEF_FIELDS_H

#include "archive/block.h"
#include "archive/event.h"

enum { REEF_LONG_LENGTH = 0xff };

REEF_INLINE bool reef_is_reference(char field)
{
    return field >= 'A' && field <= 'Z';
}

static inline enum reef_reference reef_reference_of(char field)
{
    switch (field) {
    case 'R':
        return REEF_REF_REGION;
    case 'S':
        return REEF_REF_STRING;
    case 'G':
        return REEF_REF_GROUP;
    case 'C':
        return REEF_REF_COMM;
    case 'W':
        return REEF_REF_WINDOW;
    case 'L':
        return REEF_REF_SITE;
    case 'M':
        return REEF_REF_COUNTER;
    default:
        return REEF_REF_FILE;
    }
}

// Attribute values are stored like fields; the digits are fixed sizes.
static inline char reef_field_of_type(uint8_t type)
{
    switch (type) {
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8:
        return 'b';
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16:
        return '2';
    case OTF2_TYPE_FLOAT:
        return '4';
    case OTF2_TYPE_DOUBLE:
        return 't';
    case OTF2_TYPE_INT64:
        return 's';
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_LOCATION:
        return 'q';
    case OTF2_TYPE_STRING:
        return 'S';
    case OTF2_TYPE_SOURCE_CODE_LOCATION:
        return 'L';
    case OTF2_TYPE_REGION:
        return 'R';
    case OTF2_TYPE_COMM:
        return 'C';
    case OTF2_TYPE_RMA_WIN:
        return 'W';
    default:
        return 'w';
    }
}

// A reference comes back as it was written.
REEF_INLINE uint64_t reef_read_field(struct reef_bytes *bytes, char field)
{
    switch (field) {
    case 'q':
    case 's':
        return reef_unpack(bytes, 8);
    case 'b':
        return reef_read_fixed(bytes, 1);
    case '2':
    case '4':
        return reef_read_fixed(bytes, (unsigned)(field - '0'));
    case 't':
        return reef_read_fixed(bytes, 8);
    default:
        return reef_unpack(bytes, 4);
    }
}

// Splits off a record's fields, so that fields added by a later OTF2 are stepped over.
REEF_INLINE struct reef_bytes reef_read_body(struct reef_bytes *bytes)
{
    uint64_t length = reef_read_fixed(bytes, 1);
    if (length == REEF_LONG_LENGTH)
        length = reef_read_fixed(bytes, 8);
    if (length > reef_bytes_left(bytes))
        length = reef_bytes_fail(bytes);
    struct reef_bytes body = {bytes->at, bytes->at + length, bytes->failed};
    bytes->at += length;
    return body;
}

#endif
