// Each thread's own recorder. Nothing on the way to a record takes a lock or makes a system call.
#ifndef REEF_THREAD_H
#define REEF_THREAD_H

#include "archive/compress.h"
#include "archive/write_records.h"
#include "tracer/core/buffers.h"
#include "tracer/core/guest.h"
#include "tracer/core/ticks.h"

#include <pthread.h>

// Calls begin with this much room, so that our pause for a full block rarely falls inside one.
enum { REEF_ROOM_FOR_A_CALL = 1024 };

enum { REEF_QUICK_SITES = 256 };

struct reef_quick_site {
    const void *return_address;
    uint64_t tag; // the region, and how many libraries had been unloaded
    uint32_t site;
};

struct reef_thread {
    struct reef_buffer buffer;
    uint32_t location;
    uint32_t depth;
    uint32_t window_turns;     // how many of reef_window_turns this thread has noted
    uint32_t mpi_window_turns; // and how many the MPI wrappers have acted on
    uint32_t sequence;
    uint32_t kernel_id;
    bool in_use;
    bool is_side_lane;
    bool may_end;
    clockid_t cpu_clock;
    struct reef_thread *next;
    void *mpi; // what the MPI wrappers keep for each thread; handed on with the recorder

    void *trails; // the same for tracer/cpu/call_sites.c
    struct reef_quick_site quick_sites[REEF_QUICK_SITES];

    // Untouched pages of the rest cost no memory.
    uint32_t open_regions[REEF_MAX_DEPTH];
    struct reef_block discard; // takes the records of calls that are left out
    struct reef_compressor compressor;
};

REEF_SHARED REEF_THREAD_LOCAL struct reef_thread *reef_self;

// Set while the collector runs on a thread of its own or starts one, which is then not traced.
REEF_SHARED REEF_THREAD_LOCAL bool reef_on_own_business;

void reef_threads_start(void);

// The calling thread's recorder, made on first use. NULL if the process is not traced.
struct reef_thread *reef_thread_attach(void);

// The same for a thread that has just started, under a location that its creator chose.
struct reef_thread *reef_thread_attach_as(uint32_t location);

// A recorder for events that belong to no thread. Its users take turns under a lock. NULL without memory.
struct reef_thread *reef_side_lane_new(enum reef_location_kind kind);

uint32_t reef_new_location(void);

// The first of all recorders, in use or not. Walk them under the lock.
const struct reef_thread *reef_recorders(void);

// Threads with a recorder count as alive by themselves. This is for those that are still starting.
void reef_threads_count(int change);

// At exit, under the lock: stores what every thread has recorded.
void reef_threads_finish(void);
void reef_threads_forget_after_fork(void);

// Readies a block, whose pen is committed, for records at `ticks`. Returns the ticks to stamp them with.
uint64_t reef_thread_make_room(struct reef_thread *thread, struct reef_block *block, uint64_t ticks,
                               size_t room);

// Dates the records that follow, and makes sure of `room` bytes for them.
REEF_INLINE void reef_thread_stamp(struct reef_thread *thread, struct reef_pen *pen, uint64_t ticks,
                                   size_t room)
{
    if (REEF_UNLIKELY(!reef_pen_has_room(pen, room) || !reef_pen_can_stamp(pen, ticks))) {
        reef_pen_commit(pen);
        ticks = reef_thread_make_room(thread, pen->block, ticks, room);
        *pen = reef_pen_open(pen->block);
    }
    reef_pen_stamp(pen, ticks);
}

// Opens a pen for a few records at `ticks`.
REEF_INLINE struct reef_pen reef_thread_pen(struct reef_thread *thread, uint64_t ticks)
{
    struct reef_pen pen = reef_pen_open(thread->buffer.block);
    reef_thread_stamp(thread, &pen, ticks, REEF_BLOCK_MARGIN);
    return pen;
}

// Makes sure of room for a few more records at the same time as the last.
REEF_INLINE void reef_thread_continue(struct reef_thread *thread, struct reef_pen *pen)
{
    if (REEF_UNLIKELY(!reef_pen_has_room(pen, REEF_BLOCK_MARGIN)))
        reef_thread_stamp(thread, pen, pen->block->last_ticks, REEF_BLOCK_MARGIN);
}

#endif
