// Fills the parcels that a crew's members send each other, and takes them apart in the same order. All
// members run the same program, so values travel as they lie in memory.
#ifndef REEF_PARCEL_H
#define REEF_PARCEL_H

#include "archive/encode.h"

#include <glib.h>

static inline struct reef_bytes reef_bytes_of(const GByteArray *parcel)
{
    return (struct reef_bytes){parcel->data, parcel->len ? parcel->data + parcel->len : parcel->data, false};
}

static inline const void *reef_take_bytes(struct reef_bytes *bytes, size_t size)
{
    g_assert(size <= reef_bytes_left(bytes));
    bytes->at += size;
    return bytes->at - size;
}

#define REEF_PUT(parcel, value) g_byte_array_append(parcel, (const uint8_t *)&(value), sizeof(value))
#define REEF_TAKE(bytes, value) memcpy(&(value), reef_take_bytes(bytes, sizeof(value)), sizeof(value))

static inline void reef_put_number(GByteArray *parcel, uint64_t number)
{
    uint8_t packed[REEF_PACKED_MAX];
    g_byte_array_append(parcel, packed, (guint)(reef_pack(packed, number) - packed));
}

static inline uint64_t reef_take_number(struct reef_bytes *bytes)
{
    return reef_unpack(bytes, sizeof(uint64_t));
}

static inline void reef_put_block(GByteArray *parcel, const void *block, size_t size)
{
    reef_put_number(parcel, size);
    g_byte_array_append(parcel, block, (guint)size);
}

// This and the next point into the parcel, at any alignment.
static inline struct reef_bytes reef_take_block(struct reef_bytes *bytes)
{
    size_t size = reef_take_number(bytes);
    const uint8_t *block = reef_take_bytes(bytes, size);
    return (struct reef_bytes){block, block + size, false};
}

static inline const char *reef_take_text(struct reef_bytes *bytes)
{
    return (const char *)reef_take_block(bytes).at;
}

static inline void reef_put_text(GByteArray *parcel, const char *text)
{
    reef_put_block(parcel, text, strlen(text) + 1);
}

static inline void reef_put_array(GByteArray *parcel, GArray *array)
{
    reef_put_block(parcel, array->data, (size_t)array->len * g_array_get_element_size(array));
}

// Appends to `array`.
static inline void reef_take_array(struct reef_bytes *bytes, GArray *array)
{
    struct reef_bytes block = reef_take_block(bytes);
    g_array_append_vals(array, block.at, (guint)(reef_bytes_left(&block) / g_array_get_element_size(array)));
}

#endif
