// The frame around every traced MPI call. The same for all MPI libraries.
#ifndef REEF_MPI_CALL_H
#define REEF_MPI_CALL_H

#include "tracer/core/loss.h"
#include "tracer/core/polls.h"
#include "tracer/core/window.h"
#include "tracer/cpu/call_sites.h"
#include "tracer/cuda/memory.h"
#include "tracer/mpi/dispatch.h"
#include "tracer/mpi/handles.h"
#include "tracer/mpi/requests.h"

enum { REEF_CACHED_HANDLES = 16 };

struct reef_scratch {
    void *memory;
    size_t size;
};

struct reef_mpi_thread {
    struct reef_mpi_comm *comms[REEF_CACHED_HANDLES];
    struct {
        uint64_t handle;
        int64_t size; // negative for a derived type, whose handle may come to mean another
    } types[REEF_CACHED_HANDLES];
    struct reef_scratch handles;
    struct reef_scratch statuses;
    uint64_t status[8];
};

// Lives in the wrapper's registers, so only inline functions take its address.
struct reef_call {
    struct reef_thread *thread;
    struct reef_pen pen;
    uint32_t region;
    bool is_open; // its Enter is written

    // What is written between Enter and the real call is tentative. If the call fails, all of it is taken
    // back; else only the part that says what the call was waiting for.
    uint64_t entered_fill;
    uint64_t kept_fill;
    uint64_t offered_fill;
    bool taken_back;

    uint64_t began_ticks;
    uint64_t returned_ticks;
    int result;
    bool succeeded;

    // What the two halves of a wrapper tell each other.
    struct reef_mpi_comm *comm;
    struct reef_request *request;
    struct reef_envelope sent;
    struct reef_collective collective;
    void *object;
    uint64_t handle;
    uint32_t object_id;
    int length;
    bool is_sending;
    bool is_receiving;
};

// A call's region plus one; 0 until it is defined, and for a call that is skipped.
REEF_SHARED _Atomic uint32_t reef_mpi_regions[REEF_MPI_CALLS];

// Returns the block that the call is to write to, or NULL if it passes untraced.
struct reef_block *reef_call_prepare(enum reef_mpi_call id);

// Grows a thread's scratch memory. NULL if that fails.
void *reef_scratch_grow(struct reef_scratch *scratch, size_t size);

REEF_INLINE void *reef_scratch(struct reef_scratch *scratch, size_t size)
{
    return REEF_UNLIKELY(size > scratch->size) ? reef_scratch_grow(scratch, size) : scratch->memory;
}

REEF_INLINE struct reef_mpi_thread *reef_call_caches(const struct reef_call *call)
{
    return call->thread->mpi;
}

REEF_INLINE bool reef_call_is_left_out(const struct reef_call *call)
{
    return REEF_UNLIKELY(call->pen.block == &call->thread->discard);
}

REEF_INLINE void reef_call_enter(struct reef_call *call)
{
    struct reef_thread *thread = call->thread;
    call->pen = reef_pen_open(call->pen.block);
    reef_thread_stamp(thread, &call->pen, call->began_ticks, REEF_ROOM_FOR_A_CALL);
    reef_pen_short_record(&call->pen, REEF_ENTER, call->region);
    reef_pen_commit(&call->pen);
    thread->open_regions[thread->depth++] = call->region;
    call->entered_fill = reef_pen_fill(&call->pen);
    call->is_open = true;
}

// A poll is written only once it is known whether it found anything.
REEF_INLINE bool reef_call_begin(struct reef_call *call, enum reef_mpi_call id, bool is_poll)
{
    struct reef_thread *thread = reef_self;
    uint32_t region = atomic_load_explicit(&reef_mpi_regions[id], memory_order_relaxed);
    uint32_t turns = atomic_load_explicit(&reef_window_turns, memory_order_relaxed);
    struct reef_block *block;
    reef_in_mpi = true;
    if (REEF_UNLIKELY(!thread || !thread->mpi || !region ||
                      (turns ^ thread->mpi_window_turns) | (turns & 1))) {
        block = reef_call_prepare(id);
        if (!block) {
            reef_in_mpi = false;
            return false;
        }
        thread = reef_self;
        region = reef_mpi_regions[id];
    } else {
        block = thread->buffer.block;
    }
    // Field by field: the compiler would clear the whole with a slow string instruction.
    call->thread = thread;
    call->pen = (struct reef_pen){.block = block};
    call->region = is_poll ? region - 1 : reef_site_of_caller(thread, region - 1);
    call->is_open = call->taken_back = call->is_sending = call->is_receiving = false;
    call->entered_fill = call->kept_fill = call->offered_fill = call->handle = 0;
    call->comm = NULL;
    call->request = NULL;
    call->object = NULL;
    call->collective = (struct reef_collective){0};
    call->sent = (struct reef_envelope){0};
    call->object_id = 0;
    call->length = 0;
    call->began_ticks = is_poll ? reef_poll_begin(thread, block) : reef_ticks();
    if (!is_poll)
        reef_call_enter(call);
    return true;
}

// What is written after this only says what the call waits for.
REEF_INLINE void reef_call_keep_so_far(struct reef_call *call)
{
    call->kept_fill = reef_pen_fill(&call->pen);
}

REEF_INLINE void reef_call_hand_over(struct reef_call *call)
{
    if (!call->is_open)
        return;
    call->offered_fill = reef_pen_fill(&call->pen);
    if (!call->kept_fill)
        call->kept_fill = call->offered_fill;
    reef_pen_offer(&call->pen);
}

REEF_INLINE void reef_call_resume(struct reef_call *call, int result, bool succeeded)
{
    struct reef_block *block = call->pen.block;
    call->result = result;
    call->succeeded = succeeded;
    if (!call->is_open)
        return;
    // An event inside the call, such as a new thread, has made the tentative records permanent.
    call->taken_back = reef_block_fill(block) == call->offered_fill;
    if (call->taken_back) {
        call->pen = reef_pen_rewind(block, succeeded ? call->kept_fill : call->entered_fill);
    } else {
        call->pen = reef_pen_open(block);
        reef_count_loss(REEF_LOSS_FAILED_CALL_KEPT, !succeeded && call->kept_fill != call->entered_fill);
    }
    reef_thread_stamp(call->thread, &call->pen, call->returned_ticks, REEF_BLOCK_MARGIN);
}

// Gives a poll that found something a region of its own.
REEF_INLINE void reef_call_poll_hit(struct reef_call *call)
{
    call->region = reef_site_of_caller(call->thread, call->region);
    reef_call_enter(call);
    reef_thread_stamp(call->thread, &call->pen, call->returned_ticks, REEF_BLOCK_MARGIN);
}

// Adds a poll to the current run. Returns the run if it wants to be told what the poll looked for.
REEF_INLINE struct reef_poll_run *reef_call_poll_missed(struct reef_call *call)
{
    struct reef_poll_run *run = &reef_polls;
    if (reef_call_is_left_out(call))
        return NULL;
    reef_poll_run_add(run, call->thread, call->region, call->began_ticks, call->returned_ticks);
    return reef_poll_run_is_curious(run, call->returned_ticks) ? run : NULL;
}

REEF_INLINE void reef_call_end(struct reef_call *call)
{
    if (call->is_open) {
        if (REEF_UNLIKELY(call->result != 0))
            reef_pen_one_attribute(&call->pen, REEF_ATTRIBUTE_RESULT, (uint32_t)call->result);
        reef_pen_short_record(&call->pen, REEF_LEAVE, call->region);
        reef_pen_commit(&call->pen);
        call->thread->depth--;
    }
    reef_in_mpi = false;
}

// An id for what a blocking call waits for, apart from all ids of real requests.
REEF_INLINE uint32_t reef_call_own_request_id(const struct reef_call *call)
{
    return REEF_FIRST_BLOCKING_ID + call->thread->location;
}

#endif
