// Takes an archive's usual records by way of archive/quick_decode.h. All else is left, untouched, to
// reef_plain_source_next.
#ifndef REEF_PLAIN_QUICK_SOURCE_H
#define REEF_PLAIN_QUICK_SOURCE_H

#include "archive/location_reader.h"
#include "archive/plain/decode.h"
#include "archive/plain/source.h"
#include "archive/quick_decode.h"

// Passes the next record's timestamp, if it has one. False if its time is out of order, or the window is
// spent.
REEF_INLINE bool reef_plain_quick_time(struct reef_location_reader *reader, uint64_t *time_ns)
{
    struct reef_plain_source *source = reader->calm_source;
    const struct reef_bytes *window = &source->cursor.window;
    *time_ns = reader->now;
    if (window->at < window->end && *window->at == REEF_TIMESTAMP) {
        reef_cursor_take_stamp(&source->cursor);
        source->frame->ticks =
            reef_plain_time(source->plain, source->defined, &source->clock_piece, source->cursor.ticks);
        *time_ns = source->is_shifted
                       ? reef_clock_convert(reader->clock, &reader->piece, source->frame->ticks)
                       : source->frame->ticks;
    }
    return window->at < window->end && *time_ns >= reader->now && *time_ns <= reader->location->end_ns;
}

// False unless the trace has what it refers to.
REEF_INLINE bool reef_plain_resolve(const struct reef_plain_source *source, char field, uint64_t *value)
{
    if (!reef_is_reference(field))
        return true;
    *value = reef_plain_id(source->plain, source->defined, reef_plain_mapping_of(field), *value);
    return *value < REEF_IGNORED;
}

REEF_INLINE const uint8_t *reef_plain_quick_value(const struct reef_plain_source *source, const uint8_t *at,
                                                  char field, uint64_t *value, bool *is_odd)
{
    at = reef_quick_field(at, field, NULL, value, is_odd);
    *is_odd |= !reef_plain_resolve(source, field, value);
    return at;
}

// `at` is the list's first byte. Returns the record that follows, or NULL.
REEF_INLINE const uint8_t *reef_plain_quick_attributes(const struct reef_plain_source *source,
                                                       const uint8_t *at, struct reef_event *event)
{
    const uint8_t *end = at + 2 + at[1];
    unsigned count = at[3];
    if (REEF_UNLIKELY(!reef_is_quick_list(at)))
        return NULL;
    // Locals, since each byte that goes into the event could be any of these.
    const struct reef_id_table known = source->plain->ids[OTF2_MAPPING_ATTRIBUTE];
    const bool is_mapped = source->defined->mappings[OTF2_MAPPING_ATTRIBUTE];
    uint64_t ids = 0;
    unsigned kept = 0;
    bool is_odd = false;
    for (at += 4; count > 0; count--) {
        uint64_t id;
        uint64_t value;
        at = reef_quick_number(at, 4, &id, &is_odd);
        id = REEF_UNLIKELY(is_mapped || id >= known.dense_count)
                 ? reef_plain_id(source->plain, source->defined, OTF2_MAPPING_ATTRIBUTE, id)
                 : known.dense[id];
        uint8_t type = *at++;
        if (type == OTF2_TYPE_UINT32 || type == OTF2_TYPE_INT32)
            at = reef_plain_quick_value(source, at, 'w', &value, &is_odd);
        else if (type == OTF2_TYPE_SOURCE_CODE_LOCATION)
            at = reef_plain_quick_value(source, at, 'L', &value, &is_odd);
        else if (type == OTF2_TYPE_COMM)
            at = reef_plain_quick_value(source, at, 'C', &value, &is_odd);
        else if (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64)
            at = reef_plain_quick_value(source, at, 'q', &value, &is_odd);
        else if (type == OTF2_TYPE_STRING)
            at = reef_plain_quick_value(source, at, 'S', &value, &is_odd);
        else if (type == OTF2_TYPE_REGION)
            at = reef_plain_quick_value(source, at, 'R', &value, &is_odd);
        else if (type == OTF2_TYPE_UINT8)
            at = reef_plain_quick_value(source, at, 'b', &value, &is_odd);
        else
            return NULL;
        if (id == REEF_NONE)
            continue;
        if (REEF_UNLIKELY(type != reef_attribute_type(id) || ids >> id & 1))
            return NULL;
        ids |= 1ULL << id;
        reef_event_place(event, kept++, (struct reef_attribute){(uint32_t)id, type, value});
    }
    event->attribute_ids = ids;
    event->attribute_count = (uint8_t)kept;
    return REEF_UNLIKELY(is_odd || at > end) ? NULL : end;
}

// These two return the record's end, or NULL.
REEF_INLINE const uint8_t *reef_plain_quick_fields(const struct reef_plain_source *source, const uint8_t *at,
                                                   const char *layout, size_t count, struct reef_event *event)
{
    const uint8_t *end = reef_quick_fields(at, layout, count, NULL, event);
    if (REEF_UNLIKELY(!end || end > source->cursor.window.end))
        return NULL;
    if (layout[0] == '!')
        return reef_plain_resolve(source, layout[1], event->field) ? end : NULL;
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        if (REEF_UNLIKELY(!reef_plain_resolve(source, layout[i], &event->field[i])))
            return NULL;
    return end;
}

REEF_INLINE const uint8_t *reef_plain_quick_operation(const struct reef_plain_source *source,
                                                      const uint8_t *at, struct reef_event *event)
{
    switch (*at) {
#define X(name, number, layout)                                                             \
    case number:                                                                            \
        return reef_is_quick_operation(number)                                              \
                   ? reef_plain_quick_fields(source, at, layout, sizeof(layout) - 1, event) \
                   : NULL;
        REEF_RECORDS(X) // NOLINT(bugprone-branch-clone): some records are laid out alike
#undef X
    default:
        return NULL;
    }
}

REEF_INLINE void reef_plain_pass(struct reef_plain_source *source, const uint8_t *end)
{
    source->cursor.window.at = end;
    source->cursor.events++;
}

// These two put the record into the event, and pass it. False if it is odd, or passed but left out.
REEF_INLINE bool reef_plain_quick_region(struct reef_plain_source *source, const uint8_t *record, bool enters,
                                         struct reef_event *event)
{
    const uint8_t *end = reef_plain_quick_fields(source, record, "!R", 1, event);
    if (REEF_UNLIKELY(!end))
        return false;
    reef_plain_pass(source, end);
    event->type = enters ? REEF_ENTER : REEF_LEAVE;
    return reef_plain_take_region(source, (uint32_t)event->field[REEF_REGION_FIELD], enters, event);
}

REEF_INLINE bool reef_plain_quick_other(struct reef_plain_source *source, const uint8_t *record,
                                        struct reef_event *event)
{
    const uint8_t *end = reef_plain_quick_operation(source, record, event);
    if (REEF_UNLIKELY(!end))
        return false;
    reef_plain_pass(source, end);
    event->type = *record;
    return (event->type < REEF_MPI_COLLECTIVE_BEGIN && !source->plain->has_world_peers) ||
           reef_plain_complete(source, event);
}

#endif
