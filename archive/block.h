// A live block: the events of one stream that have not become a frame yet.
//
// Records grow from the front of `data`, time differences from its back. One writer fills it, and
// publishes with plain stores, so the block is sound at any instant: in a file it outlives SIGKILL.
#ifndef REEF_BLOCK_H
#define REEF_BLOCK_H

#include "archive/encode.h"
#include "archive/format.h"
#include "archive/records.h"

#include <otf2/OTF2_GeneralDefinitions.h>
#include <stdatomic.h>

enum {
    REEF_BLOCK_SIZE = 32 << 10,
    REEF_BLOCK_DATA = REEF_BLOCK_SIZE - 64,
    REEF_BLOCK_MARGIN = 256, // what a writer may add after one look at the room
};

// A fill packs the bytes of records, the timestamps and the events into 16 bits each.
struct reef_block {
    _Atomic uint64_t committed;
    // Records between the two fills say what a call is waiting for. The writer may take them back.
    _Atomic uint64_t tentative;
    uint64_t base_ticks;
    uint64_t last_ticks;
    _Atomic uint32_t generation; // odd while the block holds events
    uint32_t location;
    uint32_t source;
    uint32_t sequence;
    uint32_t depth;  // regions open at the block's start
    uint32_t stated; // the innermost of those, stored as leading Enter records
    uint64_t reserved;
    union {
        uint8_t data[REEF_BLOCK_DATA];
        uint32_t words[REEF_BLOCK_DATA / 4];
    };
};
_Static_assert(sizeof(struct reef_block) == REEF_BLOCK_SIZE, "the live file's layout");

REEF_INLINE unsigned reef_fill_bytes(uint64_t fill)
{
    return (uint16_t)fill;
}

REEF_INLINE unsigned reef_fill_stamps(uint64_t fill)
{
    return (uint16_t)(fill >> 16);
}

REEF_INLINE unsigned reef_fill_events(uint64_t fill)
{
    return (uint16_t)(fill >> 32);
}

REEF_INLINE bool reef_fill_fits(uint64_t fill)
{
    return reef_fill_bytes(fill) + sizeof(uint32_t) * reef_fill_stamps(fill) <= REEF_BLOCK_DATA;
}

// Starts a stream's next block. `open` lists the regions that are open, outermost first.
void reef_block_start(struct reef_block *block, uint32_t location, enum reef_source source, uint32_t sequence,
                      uint64_t ticks, const uint32_t *open, uint32_t depth);
void reef_block_retire(struct reef_block *block);

// Copies a block that another thread or process may be writing. False if it holds no sound events.
bool reef_block_snapshot(const struct reef_block *block, struct reef_block *copy);

// A writer's position, meant to live in registers.
struct reef_pen {
    struct reef_block *block;
    uint8_t *record;
    uint64_t counts; // a fill without its bytes
};

REEF_INLINE struct reef_pen reef_pen_at(struct reef_block *block, uint64_t fill)
{
    return (struct reef_pen){block, block->data + reef_fill_bytes(fill), fill & ~(uint64_t)UINT16_MAX};
}

REEF_INLINE uint64_t reef_block_fill(const struct reef_block *block)
{
    return atomic_load_explicit(&block->tentative, memory_order_relaxed);
}

// Opens a pen after all records, which keeps the tentative ones for good.
REEF_INLINE struct reef_pen reef_pen_open(struct reef_block *block)
{
    return reef_pen_at(block, reef_block_fill(block));
}

// Takes back the tentative records past `fill`, and opens a pen in their place.
REEF_INLINE struct reef_pen reef_pen_rewind(struct reef_block *block, uint64_t fill)
{
    atomic_store_explicit(&block->tentative, fill, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    return reef_pen_at(block, fill);
}

REEF_INLINE uint64_t reef_pen_fill(const struct reef_pen *pen)
{
    return pen->counts | (uint64_t)(pen->record - pen->block->data);
}

REEF_INLINE bool reef_pen_has_room(const struct reef_pen *pen, size_t wanted)
{
    size_t used = (size_t)(pen->record - pen->block->data) + sizeof(uint32_t) * reef_fill_stamps(pen->counts);
    return used <= REEF_BLOCK_DATA - wanted;
}

// False for ticks that lie back, or too far ahead for one difference.
REEF_INLINE bool reef_pen_can_stamp(const struct reef_pen *pen, uint64_t ticks)
{
    return ticks - pen->block->last_ticks <= UINT32_MAX;
}

// Where the next time difference goes.
REEF_INLINE uint32_t *reef_pen_next_stamp(const struct reef_pen *pen)
{
    return &pen->block->words[REEF_BLOCK_DATA / 4 - 1 - reef_fill_stamps(pen->counts)];
}

REEF_INLINE void reef_pen_offer(const struct reef_pen *pen)
{
    atomic_store_explicit(&pen->block->tentative, reef_pen_fill(pen), memory_order_release);
}

REEF_INLINE void reef_pen_commit(const struct reef_pen *pen)
{
    reef_pen_offer(pen);
    atomic_store_explicit(&pen->block->committed, reef_pen_fill(pen), memory_order_release);
}

// Dates the records that follow.
REEF_INLINE void reef_pen_stamp(struct reef_pen *pen, uint64_t ticks)
{
    *reef_pen_next_stamp(pen) = (uint32_t)(ticks - pen->block->last_ticks);
    pen->block->last_ticks = ticks;
    pen->counts += 1 << 16;
    *pen->record++ = REEF_TIMESTAMP;
}

REEF_INLINE void reef_pen_byte(struct reef_pen *pen, unsigned value)
{
    *pen->record++ = (uint8_t)value;
}

REEF_INLINE void reef_pen_number(struct reef_pen *pen, uint64_t value)
{
    pen->record = reef_pack_quickly(pen->record, value);
}

// Writes a record of one field and no length.
REEF_INLINE void reef_pen_short_record(struct reef_pen *pen, enum reef_record type, uint32_t value)
{
    pen->counts += (uint64_t)1 << 32;
    reef_pen_byte(pen, type);
    reef_pen_number(pen, value);
}

// Begins a record with a length, of under 255 bytes. Pass the result to reef_pen_end.
REEF_INLINE uint8_t *reef_pen_begin(struct reef_pen *pen, enum reef_record type)
{
    pen->counts += (uint64_t)(type != REEF_ATTRIBUTE_LIST) << 32;
    reef_pen_byte(pen, type);
    return ++pen->record;
}

REEF_INLINE void reef_pen_end(struct reef_pen *pen, uint8_t *fields)
{
    fields[-1] = (uint8_t)(pen->record - fields);
}

// Begins the attributes of the next event. Add at least one, and finish with reef_pen_end.
REEF_INLINE uint8_t *reef_pen_attributes(struct reef_pen *pen)
{
    uint8_t *list = reef_pen_begin(pen, REEF_ATTRIBUTE_LIST);
    reef_pen_byte(pen, 1);
    reef_pen_byte(pen, 0);
    return list;
}

REEF_INLINE OTF2_Type reef_attribute_type(enum reef_attribute_id id)
{
    static const OTF2_Type types[] = {
#define X(id, type, name, description) OTF2_TYPE_##type,
        REEF_ATTRIBUTES(X)
#undef X
    };
    return types[id];
}

REEF_INLINE void reef_pen_attribute(struct reef_pen *pen, uint8_t *list, enum reef_attribute_id id,
                                    uint64_t value)
{
    OTF2_Type type = reef_attribute_type(id);
    list[1]++;
    reef_pen_number(pen, id);
    reef_pen_byte(pen, type);
    if (type == OTF2_TYPE_UINT8)
        reef_pen_byte(pen, (uint8_t)value);
    else
        reef_pen_number(pen, value);
}

REEF_INLINE void reef_pen_one_attribute(struct reef_pen *pen, enum reef_attribute_id id, uint64_t value)
{
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, id, value);
    reef_pen_end(pen, list);
}

#endif
