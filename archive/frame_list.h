// Where a location's frames lie. Long lists go to a temporary file, the shelf, or memory would follow the
// number of events.
#ifndef REEF_FRAME_LIST_H
#define REEF_FRAME_LIST_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct reef_frame_place {
    uint64_t offset; // in the events file; for a live frame, an index into `live_frames`
    uint64_t base_ticks;
    uint32_t sequence;
    uint16_t size;
    uint8_t source;
    bool live : 1;
    bool after_gap : 1;
};

// Starts as all zero.
struct reef_frame_list {
    GArray *places; // NULL if there are none, or they are shelved
    uint32_t shelved_count;
    uint32_t first_page; // on the shelf
};

// Of a list that is not shelved, to be changed.
GArray *reef_frame_places(struct reef_frame_list *list);
void reef_frame_list_clear(struct reef_frame_list *list);

static inline guint reef_frame_count(const struct reef_frame_list *list)
{
    return list->places ? list->places->len : list->shelved_count;
}

struct reef_frame_shelf {
    FILE *file; // may be NULL
    _Atomic uint32_t pages;
};

// For any thread. A list stays in memory if it is short, or the shelf has no room.
void reef_shelve_frames(struct reef_frame_shelf *shelf, struct reef_frame_list *list);

enum { REEF_PLACES_A_PAGE = 32 };

// Fill in the first two, and leave the rest zero.
struct reef_frame_cursor {
    const struct reef_frame_shelf *shelf;
    const struct reef_frame_list *list;
    guint page_end; // the number after the page's last
    struct reef_frame_place page[REEF_PLACES_A_PAGE];
};

// Quick for numbers that follow each other.
struct reef_frame_place reef_frame_at(struct reef_frame_cursor *cursor, guint number);

#endif
