#include "tracer/nccl/communicators.h"

#include "tracer/core/map.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/nccl/library.h"

#include <stdlib.h>
#include <unistd.h>

struct unique_id {
    char bytes[128];
};

struct entry {
    uint64_t key; // the handle
    uint64_t identity;
    uint64_t children;
    struct reef_nccl_comm comm;
};

static struct reef_map entries;

int ncclCommCount(void *comm, int *size);
int ncclCommUserRank(void *comm, int *rank);

static uint64_t mix(uint64_t first, uint64_t second, uint64_t third)
{
    const uint64_t parts[] = {first, second, third};
    return reef_hash(parts, sizeof parts);
}

static uint64_t identity_of_its_own(void)
{
    return mix((uint64_t)getpid(), reef_nanoseconds(CLOCK_REALTIME), reef_ticks());
}

static void define(struct entry *entry, int size, int rank)
{
    uint32_t id = reef_define_nccl_comm(entry->identity, (uint32_t)size, (uint32_t)rank);
    entry->comm = (struct reef_nccl_comm){(uint32_t)size, (uint32_t)rank, id, reef_define_window(id, 0)};
}

// `size` is 0 where the call does not tell it.
static void remember(void *handle, uint64_t identity, int size, int rank)
{
    reef_lock();
    struct entry *entry =
        handle && reef_self ? reef_map_ensure(&entries, (uintptr_t)handle, sizeof *entry) : NULL;
    if (entry)
        *entry = (struct entry){.key = entry->key, .identity = identity};
    if (entry && size > 0)
        define(entry, size, rank);
    reef_unlock();
}

static struct entry look_up(void *handle)
{
    reef_lock();
    const struct entry *entry = reef_map_find(&entries, (uintptr_t)handle);
    struct entry copy = entry ? *entry : (struct entry){0};
    reef_unlock();
    return copy;
}

struct reef_nccl_comm reef_nccl_comm_of(void *handle, bool is_ready)
{
    struct entry known = look_up(handle);
    int size;
    int rank;
    if (known.comm.size > 0 || !is_ready ||
        REEF_NCCL_REAL(ncclCommCount)(handle, &size) != REEF_NCCL_SUCCESS ||
        REEF_NCCL_REAL(ncclCommUserRank)(handle, &rank) != REEF_NCCL_SUCCESS)
        return known.comm;
    reef_lock();
    struct entry *entry = reef_map_ensure(&entries, (uintptr_t)handle, sizeof *entry);
    if (entry) {
        entry->identity = known.key ? known.identity : identity_of_its_own();
        define(entry, size, rank);
    }
    reef_unlock();
    return look_up(handle).comm;
}

static void remember_child(void *handle, void *parent, uint64_t part, int result)
{
    reef_lock();
    struct entry *entry = reef_map_find(&entries, (uintptr_t)parent);
    uint64_t identity = entry ? mix(entry->identity, entry->children++, part) : identity_of_its_own();
    reef_unlock();
    remember(handle, identity, 0, 0);
    if (handle && reef_self)
        reef_nccl_comm_of(handle, result == REEF_NCCL_SUCCESS);
}

static void forget(void *handle)
{
    reef_lock();
    struct entry *entry = reef_map_find(&entries, (uintptr_t)handle);
    reef_map_remove(&entries, (uintptr_t)handle);
    free(entry);
    reef_unlock();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements
#define WRAP(name, parameters, arguments, before, on_success)                             \
    REEF_EXPORT int name parameters                                                       \
    {                                                                                     \
        struct reef_nccl_call call = reef_nccl_prepare(#name, OTF2_REGION_ROLE_FUNCTION); \
        reef_nccl_enter(&call);                                                           \
        before;                                                                           \
        int result = REEF_NCCL_REAL(name) arguments;                                      \
        if (reef_nccl_returned(&call, result) && call.is_outermost) {                     \
            on_success;                                                                   \
        }                                                                                 \
        return reef_nccl_leave(&call, result);                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void remember_all(void **comms, int count)
{
    uint64_t identity = identity_of_its_own();
    for (int rank = 0; rank < count; rank++)
        remember(comms[rank], identity, count, rank);
}

// clang-format off
WRAP(ncclCommInitRank, (void **comm, int size, struct unique_id id, int rank), (comm, size, id, rank), ,
     remember(*comm, reef_hash(&id, sizeof id), size, rank))
WRAP(ncclCommInitRankConfig, (void **comm, int size, struct unique_id id, int rank, void *config),
     (comm, size, id, rank, config), , remember(*comm, reef_hash(&id, sizeof id), size, rank))
WRAP(ncclCommInitRankScalable, (void **comm, int size, int rank, int id_count, struct unique_id *ids, void *config),
     (comm, size, rank, id_count, ids, config), , remember(*comm, reef_hash(ids, sizeof *ids), size, rank))
WRAP(ncclCommInitAll, (void **comms, int count, const int *devices), (comms, count, devices), ,
     remember_all(comms, count))
WRAP(ncclCommSplit, (void *parent, int color, int key, void **comm, void *config), (parent, color, key, comm, config), ,
     remember_child(*comm, parent, (uint64_t)color, result))
WRAP(ncclCommShrink, (void *parent, int *excluded, int count, void **comm, void *config, int flags),
     (parent, excluded, count, comm, config, flags), , remember_child(*comm, parent, 0, result))
WRAP(ncclCommFinalize, (void *comm), (comm), , )
WRAP(ncclCommDestroy, (void *comm), (comm), forget(comm), )
WRAP(ncclCommAbort, (void *comm), (comm), forget(comm), )
WRAP(ncclGroupStart, (void), (), , )
WRAP(ncclGroupEnd, (void), (), , )
// clang-format on
