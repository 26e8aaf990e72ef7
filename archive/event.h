// One decoded OTF2 event, and the way from bytes to it and back.
#ifndef REEF_EVENT_H
#define REEF_EVENT_H

#include "archive/encode.h"
#include "archive/format.h"
#include "archive/records.h"

enum { REEF_MAX_FIELDS = 6, REEF_MAX_ATTRIBUTES = 16 };

struct reef_attribute {
    uint32_t id;
    uint8_t type;
    uint64_t value;
};

struct reef_event {
    uint64_t time;
    uint8_t type;
    bool made_up; // by the reader, to close or open what the trace leaves dangling
    uint8_t attribute_count;
    uint8_t family;     // of the region of an Enter or a Leave that a location's reader gives
    uint32_t tail_size; // encoded fields of variable number, such as a program's arguments
    const uint8_t *tail;
    uint32_t site; // of an Enter: where it was called from, or REEF_NONE
    uint64_t field[REEF_MAX_FIELDS];
    uint64_t attribute_ids; // as bits
    uint8_t attribute_places[REEF_ATTRIBUTE_COUNT];
    struct reef_attribute attributes[REEF_MAX_ATTRIBUTES];
};
_Static_assert(REEF_ATTRIBUTE_COUNT <= 64, "one bit for each attribute");

enum reef_reference {
    REEF_REF_REGION,
    REEF_REF_STRING,
    REEF_REF_GROUP,
    REEF_REF_COMM,
    REEF_REF_WINDOW,
    REEF_REF_FILE,
    REEF_REF_COUNTER,
    REEF_REF_SITE, // by the id of a region, where that stands for the calls from one place
    REEF_REF_KINDS
};

// From one process's ids to the trace's.
struct reef_id_map {
    uint32_t *ids;
    uint32_t count;
};

static inline uint32_t reef_map_id(const struct reef_id_map *map, uint64_t local)
{
    return local < map->count ? map->ids[local] : REEF_NONE;
}

enum reef_decoded {
    REEF_DECODED_EVENT,
    REEF_DECODED_UNKNOWN,   // a record that this version does not know; stepped over
    REEF_DECODED_UNDEFINED, // refers to a definition that the trace lacks; stepped over
    REEF_DECODED_GARBAGE,
};

// Decodes one record with its attributes, all but the time. An undefined region comes back as REEF_NONE.
enum reef_decoded reef_event_decode(struct reef_bytes *bytes, const struct reef_id_map maps[REEF_REF_KINDS],
                                    struct reef_event *event);

// Encodes the attributes and the record as libotf2 does, and returns the end.
uint8_t *reef_event_encode(const struct reef_event *event, uint8_t *out);

static inline size_t reef_event_bound(const struct reef_event *event)
{
    return 128 + 16 * (size_t)event->attribute_count + event->tail_size;
}

REEF_INLINE bool reef_event_has(const struct reef_event *event, enum reef_attribute_id id)
{
    return event->attribute_ids & 1ULL << id;
}

REEF_INLINE uint64_t reef_event_attribute(const struct reef_event *event, enum reef_attribute_id id,
                                          uint64_t otherwise)
{
    return reef_event_has(event, id) ? event->attributes[event->attribute_places[id]].value : otherwise;
}

// The caller keeps `attribute_ids` and `attribute_count` in step.
REEF_INLINE void reef_event_place(struct reef_event *event, unsigned place, struct reef_attribute attribute)
{
    event->attribute_places[attribute.id] = (uint8_t)place;
    event->attributes[place].id = attribute.id;
    event->attributes[place].type = attribute.type;
    event->attributes[place].value = attribute.value;
}

// Only these three and the quick decoders may change which attributes an event has.
REEF_INLINE void reef_event_drop_attributes(struct reef_event *event)
{
    event->attribute_count = 0;
    event->attribute_ids = 0;
}

// It must have one with that id. The others keep their order.
REEF_INLINE void reef_event_remove(struct reef_event *event, enum reef_attribute_id id)
{
    unsigned count = --event->attribute_count;
    event->attribute_ids &= ~(1ULL << id);
    for (unsigned place = event->attribute_places[id]; place < count; place++)
        reef_event_place(event, place, event->attributes[place + 1]);
}

// Does nothing if it has one with that id, or no room.
REEF_INLINE void reef_event_put(struct reef_event *event, struct reef_attribute attribute)
{
    if (reef_event_has(event, attribute.id) || event->attribute_count == REEF_MAX_ATTRIBUTES)
        return;
    event->attribute_ids |= 1ULL << attribute.id;
    reef_event_place(event, event->attribute_count++, attribute);
}

#endif
