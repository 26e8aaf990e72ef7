#include "archive/found.h"

#include "archive/keyed.h"
#include "archive/load.h"

#include <sys/mman.h>
#include <unistd.h>

static void free_location(void *data)
{
    struct reef_location *location = data;
    reef_frame_list_clear(&location->frames);
    g_free(location);
}

void reef_found_process_clear(struct reef_found_process *found)
{
    if (!found)
        return;
    reef_process_clear(&found->process);
    reef_frame_list_clear(&found->main.frames);
    g_clear_pointer(&found->other_locations, g_hash_table_unref);
    g_free(found->pending);
}

void reef_line_up(GPtrArray *all, struct reef_found_process *room, guint count)
{
    g_autofree void ***holders = g_new0(void **, count); // by place in the room
    for (guint i = 0; i < all->len; i++)
        holders[(struct reef_found_process *)all->pdata[i] - room] = &all->pdata[i];
    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *from = all->pdata[i];
        struct reef_found_process moved = *from;
        holders[from - room] = holders[i];
        if (holders[i]) {
            *from = room[i];
            *holders[i] = from;
        }
        room[i] = moved;
        all->pdata[i] = &room[i];
    }
}

void reef_found_process_retire(GPtrArray *all, guint index)
{
    enum { AT_ONCE = 1024 };
    struct reef_found_process *found = g_steal_pointer(&all->pdata[index]);
    reef_found_process_clear(found);
    if ((index + 1) % AT_ONCE != 0)
        return;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *first = (char *)(found + 1 - AT_ONCE);
    char *end = (char *)(found + 1);
    first += -(uintptr_t)first % page;
    end -= (uintptr_t)end % page;
    if (first < end)
        (void)madvise(first, (size_t)(end - first), MADV_DONTNEED);
}

struct reef_location *reef_known_location(struct reef_found_process *found, uint32_t local_id)
{
    if (local_id == 0)
        return &found->main;
    return found->other_locations ? g_hash_table_lookup(found->other_locations, GUINT_TO_POINTER(local_id))
                                  : NULL;
}

struct reef_location *reef_found_location(struct reef_found_process *found, uint32_t local_id)
{
    struct reef_location *location = reef_known_location(found, local_id);
    if (local_id == 0 || location)
        return location;
    if (!found->other_locations)
        found->other_locations = g_hash_table_new_full(NULL, NULL, NULL, free_location);
    location = g_new(struct reef_location, 1);
    *location = (struct reef_location){.local_id = local_id, .first_ticks = UINT64_MAX};
    g_hash_table_insert(found->other_locations, GUINT_TO_POINTER(local_id), location);
    return location;
}

static int by_local_id(const void *left, const void *right)
{
    return reef_compare((*(struct reef_location *const *)left)->local_id,
                        (*(struct reef_location *const *)right)->local_id);
}

GPtrArray *reef_found_locations(struct reef_found_process *found)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_add(all, &found->main);
    if (!found->other_locations)
        return all;
    GHashTableIter each;
    g_hash_table_iter_init(&each, found->other_locations);
    for (void *location; g_hash_table_iter_next(&each, NULL, &location);)
        g_ptr_array_add(all, location);
    g_ptr_array_sort(all, by_local_id);
    return all;
}

guint reef_add_live_frame(struct reef_process *process, const void *frame, size_t size)
{
    if (!process->live_frames)
        process->live_frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(process->live_frames, g_bytes_new(frame, size));
    return process->live_frames->len - 1;
}
