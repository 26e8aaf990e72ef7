// Decodes the usual records without asking at each byte whether it is the last: the caller compares the end
// once. Each function gives NULL for anything odd, which reef_event_decode must then judge. Without `maps`,
// references in fields stay as they were written.
#ifndef REEF_QUICK_DECODE_H
#define REEF_QUICK_DECODE_H

#include "archive/block.h"
#include "archive/event.h"
#include "archive/fields.h"

#include <glib.h>

// So many bytes must be readable after the start of a record, or of its attributes.
enum { REEF_QUICK_REACH = 384 };
_Static_assert(REEF_QUICK_REACH >= 2 + REEF_LONG_LENGTH + 2 + (REEF_MAX_FIELDS + 1) * REEF_PACKED_MAX,
               "a record after the longest list");
_Static_assert(REEF_QUICK_REACH >= 4 + (REEF_MAX_ATTRIBUTES + 1) * (5 + 1 + REEF_PACKED_MAX),
               "a list that overruns");

// Room in the buffer for records of that size, with the reach after them.
static inline uint8_t *reef_quick_room(GByteArray *buffer, size_t size)
{
    g_byte_array_set_size(buffer, (guint)size + REEF_QUICK_REACH);
    memset(buffer->data + size, 0, REEF_QUICK_REACH);
    return buffer->data;
}

// `width` is 4 or 8.
REEF_INLINE const uint8_t *reef_quick_number(const uint8_t *at, unsigned width, uint64_t *value, bool *is_odd)
{
    unsigned size = at[0];
    if (__builtin_expect(size == 1, 1)) {
        *value = at[1];
        return at + 2;
    }
    if (REEF_UNLIKELY(size > width)) {
        *is_odd |= size != REEF_PACKED_UNDEFINED;
        *value = UINT64_MAX >> 8 * (8 - width);
        return at + 1;
    }
    *value = reef_load_bytes(at + 1, size);
    return at + 1 + size;
}

REEF_INLINE const uint8_t *reef_quick_field(const uint8_t *at, char field, const struct reef_id_map *maps,
                                            uint64_t *value, bool *is_odd)
{
    if (field == 'b') {
        *value = *at;
        return at + 1;
    }
    at = reef_quick_number(at, field == 'q' ? 8 : 4, value, is_odd);
    if (reef_is_reference(field) && maps) {
        *value = reef_map_id(&maps[reef_reference_of(field)], *value);
        *is_odd |= *value == REEF_NONE;
    }
    return at;
}

REEF_INLINE const uint8_t *reef_quick_value(const uint8_t *at, uint8_t type, const struct reef_id_map *maps,
                                            uint64_t *value, bool *is_odd)
{
    if (__builtin_expect(type == OTF2_TYPE_UINT32, 1))
        return reef_quick_field(at, 'w', maps, value, is_odd);
    if (type == OTF2_TYPE_COMM)
        return reef_quick_field(at, 'C', maps, value, is_odd);
    if (type == OTF2_TYPE_UINT64)
        return reef_quick_field(at, 'q', maps, value, is_odd);
    if (type == OTF2_TYPE_STRING)
        return reef_quick_field(at, 'S', maps, value, is_odd);
    return reef_quick_field(at, reef_field_of_type(type), maps, value, is_odd);
}

// For these two, `at` is the list's first byte.
REEF_INLINE bool reef_is_quick_list(const uint8_t *at)
{
    return at[1] != REEF_LONG_LENGTH && at[2] == 1 && at[3] <= REEF_MAX_ATTRIBUTES;
}

// Returns the record that follows.
REEF_INLINE const uint8_t *reef_quick_attributes(const uint8_t *at, const struct reef_id_map *maps,
                                                 struct reef_event *event)
{
    const uint8_t *end = at + 2 + at[1];
    unsigned count = at[3];
    if (REEF_UNLIKELY(!reef_is_quick_list(at)))
        return NULL;
    at += 4;
    uint64_t ids = 0;
    bool is_odd = false;
    for (unsigned i = 0; i < count; i++) {
        uint64_t id;
        uint64_t value;
        at = reef_quick_number(at, 4, &id, &is_odd);
        uint8_t type = *at++;
        if (REEF_UNLIKELY(id >= REEF_ATTRIBUTE_COUNT || type != reef_attribute_type(id) || ids >> id & 1))
            return NULL;
        at = reef_quick_value(at, type, maps, &value, &is_odd);
        ids |= 1ULL << id;
        reef_event_place(event, i, (struct reef_attribute){(uint32_t)id, type, value});
    }
    event->attribute_ids = ids;
    event->attribute_count = (uint8_t)count;
    return REEF_UNLIKELY(is_odd || at > end) ? NULL : end;
}

// For an Enter or a Leave. These three return the record's end.
REEF_INLINE const uint8_t *reef_quick_region_id(const uint8_t *at, const struct reef_id_map *maps,
                                                uint64_t *local, uint32_t *region)
{
    bool is_odd = false;
    at = reef_quick_number(at + 1, 4, local, &is_odd);
    // An odd number is too large for any map.
    if (REEF_UNLIKELY(*local >= maps[REEF_REF_REGION].count))
        return NULL;
    *region = maps[REEF_REF_REGION].ids[*local];
    return REEF_UNLIKELY(*region == REEF_NONE) ? NULL : at;
}

REEF_INLINE const uint8_t *reef_quick_region(const uint8_t *at, bool enters, const struct reef_id_map *maps,
                                             struct reef_event *event)
{
    uint64_t local;
    uint32_t region;
    if (!(at = reef_quick_region_id(at, maps, &local, &region)))
        return NULL;
    event->type = enters ? REEF_ENTER : REEF_LEAVE;
    event->field[REEF_REGION_FIELD] = region;
    if (enters)
        event->site = reef_map_id(&maps[REEF_REF_SITE], local);
    return at;
}

// Inlined with a constant layout, this unrolls into a reader for one record.
REEF_INLINE const uint8_t *reef_quick_fields(const uint8_t *at, const char *layout, size_t count,
                                             const struct reef_id_map *maps, struct reef_event *event)
{
    bool is_odd = false;
    uint64_t value;
    if (layout[0] == '!') {
        at = reef_quick_field(at + 1, layout[1], maps, &value, &is_odd);
        event->field[0] = value;
        return REEF_UNLIKELY(is_odd) ? NULL : at;
    }
    const uint8_t *end = at + 2 + at[1];
    if (REEF_UNLIKELY(at[1] == REEF_LONG_LENGTH))
        return NULL;
    at += 2;
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++) {
        at = reef_quick_field(at, layout[i], maps, &value, &is_odd);
        event->field[i] = value;
    }
    return REEF_UNLIKELY(is_odd || at > end) ? NULL : end;
}

// Messages, collectives and copies.
REEF_INLINE bool reef_is_quick_operation(uint8_t type)
{
    return (type >= REEF_MPI_SEND && type <= REEF_MPI_COLLECTIVE_END) ||
           (type >= REEF_RMA_PUT && type <= REEF_RMA_COMPLETE_BLOCKING);
}

REEF_INLINE const uint8_t *reef_quick_operation(const uint8_t *at, const struct reef_id_map *maps,
                                                struct reef_event *event)
{
    switch (event->type = *at) {
#define X(name, number, layout)                                                     \
    case number:                                                                    \
        return reef_is_quick_operation(number)                                      \
                   ? reef_quick_fields(at, layout, sizeof(layout) - 1, maps, event) \
                   : NULL;
        REEF_RECORDS(X) // NOLINT(bugprone-branch-clone): some records are laid out alike
#undef X
    default:
        return NULL;
    }
}

#endif
