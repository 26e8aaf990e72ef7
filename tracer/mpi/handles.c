#include "tracer/mpi/handles.h"

#include "tracer/core/map.h"
#include "tracer/core/store.h"
#include "tracer/io/files.h"

#include <stdlib.h>

enum { UNSETTLED_HERE = 1, UNSETTLED_THERE = 2, LISTED = 4 };

struct numbered {
    uint64_t key;
    uint64_t number;
};

static struct reef_map comms;
static struct reef_map groups;
static struct reef_map orphans;
static struct reef_map windows;
static struct reef_map files;
static struct reef_mpi_comm *unused_comms;

static void *find(const struct reef_map *map, uint64_t handle)
{
    reef_lock();
    void *value = reef_map_find(map, handle);
    reef_unlock();
    return value;
}

struct reef_mpi_comm *reef_mpi_comm_find(uint64_t handle)
{
    return find(&comms, handle);
}

void reef_mpi_comm_forget(uint64_t handle, uint32_t id)
{
    reef_lock();
    struct reef_mpi_comm *comm = reef_map_find(&comms, handle);
    if (comm && (id == REEF_NONE || comm->id == id)) {
        reef_map_remove(&comms, handle);
        *comm = (struct reef_mpi_comm){.handle = UINT64_MAX, .next_unused = unused_comms};
        unused_comms = comm;
    }
    reef_unlock();
}

struct reef_mpi_comm *reef_mpi_comm_add(const struct reef_mpi_comm *comm)
{
    reef_lock();
    reef_mpi_comm_forget(comm->handle, REEF_NONE);
    struct reef_mpi_comm *entry = unused_comms ? unused_comms : calloc(1, sizeof *entry);
    if (entry) {
        unused_comms = entry->next_unused;
        *entry = *comm;
        reef_map_add(&comms, entry);
    }
    reef_unlock();
    return entry;
}

uint32_t reef_mpi_group(const uint64_t *ranges, size_t count)
{
    static uint32_t defined;
    reef_lock();
    struct numbered *group =
        reef_map_ensure(&groups, reef_hash(ranges, count * sizeof *ranges), sizeof *group);
    uint64_t *numbers = group && group->number == 0 ? malloc((1 + count) * sizeof *numbers) : NULL;
    if (numbers) {
        numbers[0] = defined;
        memcpy(numbers + 1, ranges, count * sizeof *ranges);
        reef_define(REEF_DEFINE_GROUP, numbers, 1 + count, REEF_NO_TEXTS);
        group->number = ++defined;
        free(numbers);
    }
    reef_unlock();
    return group ? (uint32_t)group->number - 1 : REEF_NONE;
}

uint64_t reef_mpi_orphan_ordinal(uint32_t group, uint32_t remote_group)
{
    reef_lock();
    struct numbered *earlier =
        reef_map_ensure(&orphans, (uint64_t)group << 32 | remote_group, sizeof *earlier);
    uint64_t ordinal = earlier ? earlier->number++ : 0;
    reef_unlock();
    return ordinal;
}

struct reef_mpi_window *reef_mpi_window_find(uint64_t handle)
{
    return find(&windows, handle);
}

void reef_mpi_window_forget(uint64_t handle, uint32_t id)
{
    reef_lock();
    struct reef_mpi_window *window = reef_map_find(&windows, handle);
    if (window && (id == REEF_NONE || window->id == id)) {
        reef_map_remove(&windows, handle);
        free(window);
    }
    reef_unlock();
}

void reef_mpi_window_add(uint64_t handle, uint32_t id, uint32_t size, bool is_allocated)
{
    reef_lock();
    reef_mpi_window_forget(handle, REEF_NONE);
    struct reef_mpi_window *window =
        reef_map_ensure(&windows, handle, sizeof *window + size * (sizeof(uint32_t) + sizeof(uint8_t)));
    if (window) {
        uint32_t *targets = (uint32_t *)(window + 1);
        *window = (struct reef_mpi_window){
            handle, id, size, is_allocated, {REEF_NONE, REEF_NONE}, (uint8_t *)(targets + size), targets, 0};
    }
    reef_unlock();
}

void reef_mpi_window_access(struct reef_mpi_window *window, uint32_t target)
{
    reef_lock();
    if (!(window->unsettled[target] & LISTED))
        window->busy_targets[window->busy_count++] = target;
    window->unsettled[target] = UNSETTLED_HERE | UNSETTLED_THERE | LISTED;
    reef_unlock();
}

static void settle_target(struct reef_mpi_window *window, struct reef_thread *thread, struct reef_pen *pen,
                          uint32_t target, enum reef_settlement settlement)
{
    uint8_t *state = &window->unsettled[target];
    reef_thread_continue(thread, pen);
    if (*state & UNSETTLED_HERE)
        REEF_WRITE(pen, REEF_RMA_COMPLETE_NON_BLOCKING, window->id, target);
    if ((*state & UNSETTLED_THERE) && settlement == REEF_SETTLE_BOTH)
        REEF_WRITE(pen, REEF_RMA_COMPLETE_REMOTE, window->id, target);
    *state &= settlement == REEF_SETTLE_HERE ? UNSETTLED_THERE | LISTED : LISTED;
}

struct reef_pen reef_mpi_window_settle(struct reef_mpi_window *window, struct reef_thread *thread,
                                       struct reef_pen pen, uint32_t target, enum reef_settlement settlement)
{
    reef_lock();
    if (target == REEF_NONE) {
        uint32_t still_busy = 0;
        for (uint32_t i = 0; i < window->busy_count; i++) {
            uint32_t each = window->busy_targets[i];
            settle_target(window, thread, &pen, each, settlement);
            if (window->unsettled[each] == LISTED)
                window->unsettled[each] = 0;
            else
                window->busy_targets[still_busy++] = each;
        }
        window->busy_count = still_busy;
    } else if (target < window->size) {
        settle_target(window, thread, &pen, target, settlement);
    }
    reef_unlock();
    return pen;
}

uint32_t reef_mpi_file_find(uint64_t handle)
{
    const struct numbered *file = find(&files, handle);
    return file ? (uint32_t)file->number : REEF_NONE;
}

uint32_t reef_mpi_file_add(uint64_t handle, struct reef_mpi_comm *comm, const char *path)
{
    reef_lock();
    uint32_t id = reef_new_file_id();
    uint64_t ordinal = comm->creations++;
    reef_define(REEF_DEFINE_FILE, REEF_NUMBERS(id, comm->id, ordinal), REEF_TEXTS(path));
    struct numbered *file = reef_map_ensure(&files, handle, sizeof *file);
    if (file)
        file->number = id;
    reef_unlock();
    return id;
}

void reef_mpi_file_forget(uint64_t handle, uint32_t id)
{
    reef_lock();
    struct numbered *file = reef_map_find(&files, handle);
    if (file && file->number == id) {
        reef_map_remove(&files, handle);
        free(file);
    }
    reef_unlock();
}
