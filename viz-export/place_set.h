// A set of events, each known by its location and its number there. It takes at most a bit for each event,
// and nothing for long stretches without a member.
#ifndef REEF_PLACE_SET_H
#define REEF_PLACE_SET_H

#include "archive/format.h"
#include "archive/keyed.h"

struct reef_event_place {
    uint32_t location; // REEF_NONE for an event that is not in the view
    uint64_t number;
};
#define REEF_NO_PLACE ((struct reef_event_place){REEF_NONE, 0})

enum { REEF_PLACES_IN_PAGE = 4096 };

struct reef_place_page {
    struct reef_key key;
    uint8_t bits[REEF_PLACES_IN_PAGE / 8];
};

static inline GHashTable *reef_place_set_new(void)
{
    return reef_keyed_new(g_free);
}

static inline struct reef_key reef_page_of_place(struct reef_event_place place)
{
    return REEF_KEY(place.location, REEF_WIDE(place.number / REEF_PLACES_IN_PAGE));
}

static inline void reef_place_set_add(GHashTable *set, struct reef_event_place place)
{
    if (place.location == REEF_NONE)
        return;
    struct reef_place_page *page = reef_keyed_ensure(set, reef_page_of_place(place), sizeof *page);
    page->bits[place.number % REEF_PLACES_IN_PAGE / 8] |= 1U << place.number % 8;
}

static inline bool reef_place_set_has(GHashTable *set, struct reef_event_place place)
{
    const struct reef_place_page *page = reef_keyed_find(set, reef_page_of_place(place));
    return page && page->bits[place.number % REEF_PLACES_IN_PAGE / 8] >> place.number % 8 & 1;
}

#endif
