// How OTF2's files are cut into chunks and records.
#ifndef REEF_PLAIN_FRAMING_H
#define REEF_PLAIN_FRAMING_H

#include "archive/fields.h"

enum {
    REEF_LITTLE_ENDIAN_MARK = 0x42,
    REEF_BIG_ENDIAN_MARK = 0x23,
    REEF_CHUNK_HEADER_SIZE = 18, // its type, the mark, and the numbers of its first and last event
    REEF_TIMESTAMP_SIZE = 9,
    REEF_LARGEST_CHUNK = 16 << 20,
};

REEF_INLINE bool reef_has_length(uint8_t type)
{
    const char *layout = reef_record_layouts[type];
    return !layout || layout[0] != '!';
}

// These two look at the first `left` bytes only. A size above that is a lower bound.
REEF_INLINE size_t reef_record_size(const uint8_t *at, size_t left)
{
    enum { SHORT_HEAD = 2, LONG_HEAD = 10 };
    if (left < SHORT_HEAD)
        return SHORT_HEAD;
    if (at[1] != REEF_LONG_LENGTH)
        return SHORT_HEAD + at[1];
    if (!reef_has_length(at[0]))
        return SHORT_HEAD;
    uint64_t length = 0;
    if (left >= LONG_HEAD)
        memcpy(&length, at + SHORT_HEAD, sizeof length);
    return LONG_HEAD + (length < REEF_LARGEST_CHUNK ? length : REEF_LARGEST_CHUNK);
}

// An event is a record, and the list of attributes before it if there is one.
REEF_INLINE size_t reef_event_size(const uint8_t *at, size_t left)
{
    size_t size = reef_record_size(at, left);
    if (at[0] != REEF_ATTRIBUTE_LIST || size > left)
        return size;
    return size + reef_record_size(at + size, left - size);
}

REEF_INLINE bool reef_begins_event(uint8_t type)
{
    return type >= REEF_BUFFER_FLUSH || type == REEF_ATTRIBUTE_LIST;
}

#endif
