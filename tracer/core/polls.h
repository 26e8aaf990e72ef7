// Collapses unsuccessful polls in a row into one region with a count.
//
// A run's records stay tentative at the end of the block, and each further poll patches them in place, so
// the count is right at any instant. Several kinds of poll in one loop become nested regions.
#ifndef REEF_POLLS_H
#define REEF_POLLS_H

#include "tracer/core/thread.h"

enum {
    REEF_POLL_KINDS = 4,
    REEF_POLL_TARGETS = 32,
    // Only a run that lasts may be a hang, and is worth the look-ups that tell what it waits for.
    REEF_LONG_RUN_TICKS = 1 << 20,
    REEF_POLLS_TO_LEARN_FROM = 64,
};

struct reef_poll_kind {
    uint32_t region;
    uint32_t site; // of the first such poll, which stands for all
    uint64_t calls;
    uint64_t inside_ticks;
    uint8_t *calls_field; // NULL while the region is a single plain call
    uint8_t *inside_field;
};

struct reef_poll_run {
    // The run goes on as long as the block looks as it was left.
    uint64_t fill;
    uint32_t generation;
    uint64_t first_ticks;
    uint64_t curious_ticks;
    uint32_t *leave_stamp;
    unsigned lessons;
    unsigned kind_count;
    struct reef_poll_kind kinds[REEF_POLL_KINDS];
    unsigned request_count;
    uint32_t requests[REEF_POLL_TARGETS];
    bool has_probe;
    struct reef_envelope probe;
};

// The calling thread's, for MPI's and CUDA's polls alike.
REEF_SHARED REEF_THREAD_LOCAL struct reef_poll_run reef_polls;

void reef_poll_run_reshape(struct reef_poll_run *run, struct reef_thread *thread, uint32_t region,
                           uint64_t began_ticks, uint64_t returned_ticks);
void reef_poll_run_note_request(struct reef_poll_run *run, struct reef_thread *thread, uint32_t id);
void reef_poll_run_note_probe(struct reef_poll_run *run, struct reef_thread *thread,
                              struct reef_envelope wanted);

// Returns the ticks at which a poll begins. Its records are written once it has returned, which is too late
// to pause for a full block, so that happens here.
REEF_INLINE uint64_t reef_poll_begin(struct reef_thread *thread, struct reef_block *block)
{
    struct reef_pen pen = reef_pen_open(block);
    if (REEF_UNLIKELY(!reef_pen_has_room(&pen, REEF_ROOM_FOR_A_CALL))) {
        reef_pen_commit(&pen);
        return reef_thread_make_room(thread, block, reef_ticks(), REEF_ROOM_FOR_A_CALL);
    }
    return reef_ticks();
}

REEF_INLINE bool reef_poll_run_is_last(const struct reef_poll_run *run, const struct reef_block *block)
{
    return run->fill == reef_block_fill(block) &&
           run->generation == atomic_load_explicit(&block->generation, memory_order_relaxed);
}

REEF_INLINE void reef_poll_run_add(struct reef_poll_run *run, struct reef_thread *thread, uint32_t region,
                                   uint64_t began_ticks, uint64_t returned_ticks)
{
    struct reef_block *block = thread->buffer.block;
    struct reef_poll_kind *kind = run->kinds;
    while (kind->region != region && kind + 1 < run->kinds + run->kind_count)
        kind++;
    if (!reef_poll_run_is_last(run, block) || kind->region != region || !kind->calls_field ||
        returned_ticks - run->first_ticks > UINT32_MAX || returned_ticks < began_ticks) {
        reef_poll_run_reshape(run, thread, region, began_ticks, returned_ticks);
        return;
    }
    kind->calls++;
    kind->inside_ticks += returned_ticks - began_ticks;
    *run->leave_stamp = (uint32_t)(returned_ticks - run->first_ticks);
    block->last_ticks = returned_ticks;
    memcpy(kind->calls_field, &(uint32_t){(uint32_t)kind->calls}, sizeof(uint32_t));
    memcpy(kind->inside_field, &(uint32_t){(uint32_t)kind->inside_ticks}, sizeof(uint32_t));
}

REEF_INLINE bool reef_poll_run_is_curious(struct reef_poll_run *run, uint64_t ticks)
{
    if (ticks < run->curious_ticks || run->lessons == REEF_POLLS_TO_LEARN_FROM)
        return false;
    run->lessons++;
    return true;
}

#endif
