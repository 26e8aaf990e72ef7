#include "archive/frame_list.h"

#include "archive/nameless_file.h"

#include <stdatomic.h>
#include <unistd.h>

enum { PAGE_BYTES = REEF_PLACES_A_PAGE * sizeof(struct reef_frame_place) };

GArray *reef_frame_places(struct reef_frame_list *list)
{
    if (!list->places)
        list->places = g_array_new(FALSE, FALSE, sizeof(struct reef_frame_place));
    return list->places;
}

void reef_frame_list_clear(struct reef_frame_list *list)
{
    g_clear_pointer(&list->places, g_array_unref);
    list->shelved_count = 0;
}

void reef_shelve_frames(struct reef_frame_shelf *shelf, struct reef_frame_list *list)
{
    guint count = list->places ? list->places->len : 0;
    if (!shelf->file || count <= REEF_PLACES_A_PAGE)
        return;
    uint32_t first_page = atomic_fetch_add(&shelf->pages, (count - 1) / REEF_PLACES_A_PAGE + 1);
    size_t size = count * sizeof(struct reef_frame_place);
    uint64_t offset = (uint64_t)first_page * PAGE_BYTES;
    if (offset + size > reef_largest_file() ||
        pwrite(fileno(shelf->file), list->places->data, size, (off_t)offset) != (ssize_t)size)
        return;
    g_array_unref(list->places);
    *list = (struct reef_frame_list){NULL, count, first_page};
}

struct reef_frame_place reef_frame_at(struct reef_frame_cursor *cursor, guint number)
{
    const struct reef_frame_list *list = cursor->list;
    if (list->places)
        return g_array_index(list->places, struct reef_frame_place, number);
    guint page = number / REEF_PLACES_A_PAGE;
    if (cursor->page_end != (page + 1) * REEF_PLACES_A_PAGE) {
        cursor->page_end = (page + 1) * REEF_PLACES_A_PAGE;
        size_t size =
            MIN(REEF_PLACES_A_PAGE, list->shelved_count - page * REEF_PLACES_A_PAGE) * sizeof *cursor->page;
        reef_read_back(cursor->shelf->file, cursor->page, size,
                       ((uint64_t)list->first_page + page) * PAGE_BYTES);
    }
    return cursor->page[number % REEF_PLACES_A_PAGE];
}
