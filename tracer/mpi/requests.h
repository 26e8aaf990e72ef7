// The requests that are open, by handle.
//
// Handles are not unique: Open MPI gives one shared handle to everything that finishes at once. So a
// request is also known by the variable that its handle was stored in, and failing that by its thread
// and its age.
#ifndef REEF_MPI_REQUESTS_H
#define REEF_MPI_REQUESTS_H

#include "tracer/core/thread.h"

#include <sched.h>

enum {
    REEF_MOST_REQUESTS = 100000,
    REEF_REQUEST_BUCKET_BITS = 13,
    REEF_SECOND_ID = 1 << 29, // added for the receive of a request that also sends
    REEF_FIRST_BLOCKING_ID = 1 << 30,
};

// What a request does. It may do nothing that is recorded, or both send and receive.
enum reef_request_part {
    REEF_REQUEST_SENDS = 1 << 0,
    REEF_REQUEST_RECEIVES = 1 << 1,
    REEF_REQUEST_COLLECTIVE = 1 << 2,
    REEF_REQUEST_ACCESSES_WINDOW = 1 << 3,
    REEF_REQUEST_ACCESSES_FILE = 1 << 4,
};

struct reef_request {
    uint64_t handle;
    const void *variable;
    const struct reef_thread *owner; // the thread that began it; NULL unless the table is shared
    struct reef_request *next;
    uint32_t id;
    uint8_t parts;
    bool is_persistent;
    bool is_active;
    bool is_cancelling;
    bool has_planned_size; // its status does not tell what was received
    const void *from;      // the buffers, where it has them
    const void *to;
    union {
        struct {
            struct reef_envelope destination;
            struct reef_envelope source;
            uint64_t sent_bytes;
            uint64_t planned_bytes;
        };
        struct {
            struct reef_collective collective;
            uint32_t made_comm;
        };
        uint32_t object; // the window or file
    };
};

struct reef_request_table {
    bool is_shared; // MPI_THREAD_MULTIPLE
    atomic_flag busy;
    uint32_t used;
    uint32_t next_shared_id;
    struct reef_request *free;
    struct reef_request_bucket {
        struct reef_request *oldest;
        struct reef_request *newest;
    } buckets[1 << REEF_REQUEST_BUCKET_BITS];
    struct reef_request pool[REEF_MOST_REQUESTS];
};
REEF_SHARED struct reef_request_table reef_requests;

REEF_INLINE void reef_requests_lock(void)
{
    if (REEF_UNLIKELY(reef_requests.is_shared))
        while (atomic_flag_test_and_set_explicit(&reef_requests.busy, memory_order_acquire))
            sched_yield();
}

REEF_INLINE void reef_requests_unlock(void)
{
    if (REEF_UNLIKELY(reef_requests.is_shared))
        atomic_flag_clear_explicit(&reef_requests.busy, memory_order_release);
}

// NULL if too many are open.
REEF_INLINE struct reef_request *reef_request_new(void)
{
    reef_requests_lock();
    struct reef_request *request = reef_requests.free;
    if (request) {
        reef_requests.free = request->next;
    } else if (reef_requests.used < REEF_MOST_REQUESTS) {
        request = &reef_requests.pool[reef_requests.used];
        request->id = reef_requests.used++;
    }
    if (request) {
        // Small ids, reused, compress well. But another thread could date an id's new use before its last.
        if (REEF_UNLIKELY(reef_requests.is_shared)) {
            request->id = reef_requests.next_shared_id++ % REEF_SECOND_ID;
            request->owner = reef_self;
        }
        request->parts = 0;
        request->is_active = true;
        request->is_persistent = request->is_cancelling = request->has_planned_size = false;
    }
    reef_requests_unlock();
    return request;
}

// For a request that is in no bucket.
REEF_INLINE void reef_request_release(struct reef_request *request)
{
    reef_requests_lock();
    request->next = reef_requests.free;
    reef_requests.free = request;
    reef_requests_unlock();
}

REEF_INLINE unsigned reef_handle_hash(uint64_t handle, unsigned bits)
{
    return (unsigned)(handle * 0x9e3779b97f4a7c15ULL >> (64 - bits));
}

REEF_INLINE struct reef_request_bucket *reef_request_bucket(uint64_t handle)
{
    return &reef_requests.buckets[reef_handle_hash(handle, REEF_REQUEST_BUCKET_BITS)];
}

REEF_INLINE void reef_request_link(struct reef_request *request, uint64_t handle, const void *variable)
{
    struct reef_request_bucket *bucket = reef_request_bucket(handle);
    request->handle = handle;
    request->variable = variable;
    request->next = NULL;
    reef_requests_lock();
    *(bucket->oldest ? &bucket->newest->next : &bucket->oldest) = request;
    bucket->newest = request;
    reef_requests_unlock();
}

enum reef_request_lookup { REEF_REQUEST_PEEK, REEF_REQUEST_TAKE_UNLESS_PERSISTENT, REEF_REQUEST_TAKE };

REEF_INLINE bool reef_request_is_own(const struct reef_request *request)
{
    return !request->owner || request->owner == reef_self;
}

// Taking a request unlinks it.
REEF_INLINE struct reef_request *reef_request_find(uint64_t handle, const void *variable,
                                                   enum reef_request_lookup how)
{
    enum { MOST_NAMESAKES = 16 };
    struct reef_request_bucket *bucket = reef_request_bucket(handle);
    struct reef_request *found = NULL;
    struct reef_request *before_found = NULL;
    unsigned namesakes = 0;
    reef_requests_lock();
    for (struct reef_request *before = NULL, *each = bucket->oldest; each; before = each, each = each->next) {
        if (each->handle != handle)
            continue;
        if (!found || each->variable == variable || (reef_request_is_own(each) && namesakes == 0)) {
            found = each;
            before_found = before;
        }
        if (each->variable == variable || (reef_request_is_own(each) && ++namesakes == MOST_NAMESAKES))
            break;
    }
    if (found && how != REEF_REQUEST_PEEK && (how == REEF_REQUEST_TAKE || !found->is_persistent)) {
        *(before_found ? &before_found->next : &bucket->oldest) = found->next;
        if (!found->next)
            bucket->newest = before_found;
    }
    reef_requests_unlock();
    return found;
}

REEF_INLINE uint32_t reef_request_receive_id(const struct reef_request *request)
{
    return request->id + (request->parts & REEF_REQUEST_SENDS ? REEF_SECOND_ID : 0);
}

#endif
