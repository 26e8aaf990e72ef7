#include "tracer/io/transfer.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/regions.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/io/files.h"
#include "tracer/io/records.h"
#include "tracer/mpi/dispatch.h"

#include <errno.h>

enum { NESTING_BITS = 8 };

static const char *const names[REEF_IO_CALL_COUNT] = {
#define X(name, mode) #name,
    REEF_IO_CALLS(X)
#undef X
};

// A region's id below the epoch in which it was defined.
static _Atomic uint64_t regions[REEF_IO_CALL_COUNT];

// Tells the operation of a signal handler from the one that it interrupts.
static REEF_THREAD_LOCAL uint8_t nesting;

static bool find_region(enum reef_io_call call, uint32_t *region)
{
    if (REEF_UNLIKELY(regions[call] >> 32 != reef_trace_epoch)) {
        if (!reef_lock_patiently())
            return false;
        if (regions[call] >> 32 != reef_trace_epoch)
            regions[call] = (uint64_t)reef_trace_epoch << 32 |
                            (reef_is_skipped(names[call])
                                 ? REEF_NONE
                                 : reef_define_region(names[call], REEF_FILE_POSIX, OTF2_REGION_ROLE_FILE_IO,
                                                      OTF2_PARADIGM_NONE));
        reef_unlock();
    }
    *region = (uint32_t)regions[call];
    return true;
}

// As reef_thread_stamp does before it stamps, but without waiting for ever. May move `*ticks` on.
static bool make_room(struct reef_thread *thread, uint64_t *ticks, size_t room)
{
    struct reef_pen pen = reef_pen_open(thread->buffer.block);
    if (*ticks < pen.block->last_ticks)
        *ticks = pen.block->last_ticks;
    if (reef_pen_has_room(&pen, room) && reef_pen_can_stamp(&pen, *ticks))
        return true;
    if (reef_is_on_small_stack() || !reef_lock_patiently())
        return false;
    reef_pen_commit(&pen);
    *ticks = reef_thread_make_room(thread, pen.block, *ticks, room);
    reef_unlock();
    return true;
}

static bool follow_window(struct reef_thread *thread)
{
    if (thread->window_turns == reef_window_turns)
        return true;
    if (!reef_lock_patiently())
        return false;
    reef_window_note(thread);
    reef_unlock();
    return true;
}

// False if the call is lost by accident.
static bool announce(struct reef_io_transfer *transfer, struct reef_thread *thread, uint64_t identity)
{
    const struct reef_io_request *request = transfer->request;
    if (!follow_window(thread) || !reef_file_find(request->descriptor, identity, &transfer->file))
        return false;
    if (transfer->file == REEF_NONE)
        return true;
    if (thread->window_turns % 2 == 1) {
        reef_count_loss_later(REEF_LOSS_CALLS_PAUSED, 1);
        return true;
    }
    if (!find_region(request->call, &transfer->region))
        return false;
    if (transfer->region == REEF_NONE) {
        reef_count_loss_later(REEF_LOSS_CALLS_SKIPPED, 1);
        return true;
    }
    transfer->began_ticks = reef_ticks();
    if (!make_room(thread, &transfer->began_ticks, REEF_ROOM_FOR_A_CALL))
        return false;
    transfer->thread = thread;
    transfer->id = (uint64_t)thread->location << NESTING_BITS | nesting++;
    reef_io_write_start(transfer);
    return true;
}

void reef_transfer_begin(struct reef_io_transfer *transfer, const struct reef_io_request *request)
{
    transfer->thread = NULL;
    transfer->request = request;
    if (reef_in_mpi || reef_on_own_business)
        return;
    int saved_errno = errno;
    uint64_t identity = reef_file_identity(request->descriptor);
    bool is_lost = identity != 0;
    // Giving a thread its recorder here would not be safe.
    if (identity && reef_self && !reef_lock_is_mine() && reef_writing_begin()) {
        is_lost = !announce(transfer, reef_self, identity);
        reef_writing_end();
    }
    if (is_lost)
        reef_count_loss_later(REEF_LOSS_IO_UNRECORDED, !reef_file_is_the_kernels(request->descriptor));
    errno = saved_errno;
}

void reef_transfer_end(struct reef_io_transfer *transfer, ssize_t result)
{
    // A signal handler may have forked.
    if (!transfer->thread || transfer->thread != reef_self || !reef_writing_begin())
        return;
    int saved_errno = errno;
    struct reef_io_outcome outcome = {
        .ticks = reef_ticks(), .bytes = result < 0 ? 0 : (uint64_t)result, .error = result < 0 ? errno : 0};
    nesting--;
    if (make_room(transfer->thread, &outcome.ticks, REEF_BLOCK_MARGIN))
        reef_io_write_end(transfer, &outcome);
    else
        reef_count_loss_later(REEF_LOSS_IO_UNRECORDED, 1);
    errno = saved_errno;
    reef_writing_end();
}
