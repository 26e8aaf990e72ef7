// Carries data to another member of the crew. One function describes both packing and unpacking, so that the
// two cannot disagree.
#ifndef REEF_CARRIER_H
#define REEF_CARRIER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct reef_carrier {
    GByteArray *parcel;
    size_t at;
    bool unpacks;
};

static inline struct reef_carrier reef_packing(void)
{
    return (struct reef_carrier){g_byte_array_new(), 0, false};
}

// Takes over the parcel.
static inline struct reef_carrier reef_unpacking(GByteArray *parcel)
{
    return (struct reef_carrier){parcel, 0, true};
}

void reef_carrier_clear(struct reef_carrier *carrier);
typedef struct reef_carrier reef_carrier;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reef_carrier, reef_carrier_clear)

// For one that unpacks: the next bytes, where they lie in the parcel.
const uint8_t *reef_carrier_take(struct reef_carrier *carrier, size_t size);

static inline bool reef_has_more(const struct reef_carrier *carrier)
{
    return carrier->at < carrier->parcel->len;
}

void reef_carry(struct reef_carrier *carrier, void *bytes, size_t size);
#define REEF_CARRY(carrier, object) reef_carry(carrier, object, sizeof *(object))

// An unpacked text lasts as long as the parcel.
void reef_carry_text(struct reef_carrier *carrier, const char **text);

// Unpacking appends.
void reef_carry_array(struct reef_carrier *carrier, GArray *array);

// For a keyed table whose records have that size. Unpacking adds them. `carry_rest` may be NULL; else it
// follows each record, for what that points to.
typedef void reef_rest_carrier(struct reef_carrier *carrier, void *record);
void reef_carry_keyed(struct reef_carrier *carrier, GHashTable *table, size_t size,
                      reef_rest_carrier *carry_rest);

// All members call these together. The first has each but the chief pack, and the chief unpack in their
// order. The second has each pack, and unpack all the others'.
typedef void reef_cargo(struct reef_carrier *carrier, void *context, uint32_t member);
void reef_carry_to_chief(reef_cargo *carry, void *context);
void reef_carry_to_all(reef_cargo *carry, void *context);

#endif
