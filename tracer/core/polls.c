#include "tracer/core/polls.h"

#include "tracer/cpu/call_sites.h"

REEF_THREAD_LOCAL struct reef_poll_run reef_polls;

// A run spans under 2^32 ticks, so four bytes hold either number. They are stored in full, to be patched.
static uint8_t *write_patchable(struct reef_pen *pen, uint8_t *list, enum reef_attribute_id id,
                                uint64_t value)
{
    reef_pen_attribute(pen, list, id, UINT32_MAX);
    return memcpy(pen->record - sizeof(uint32_t), &value, sizeof(uint32_t));
}

static void write_leave(struct reef_poll_run *run, struct reef_poll_kind *kind, struct reef_pen *pen)
{
    bool is_innermost = kind == &run->kinds[run->kind_count - 1];
    if (run->kind_count > 1 || kind->calls > 1 || run->has_probe || run->request_count > 0) {
        uint8_t *list = reef_pen_attributes(pen);
        kind->calls_field = write_patchable(pen, list, REEF_ATTRIBUTE_CALLS, kind->calls);
        kind->inside_field = write_patchable(pen, list, REEF_ATTRIBUTE_INSIDE, kind->inside_ticks);
        if (run->has_probe && is_innermost) {
            reef_pen_attribute(pen, list, REEF_ATTRIBUTE_PEER, run->probe.peer);
            reef_pen_attribute(pen, list, REEF_ATTRIBUTE_TAG, run->probe.tag);
            reef_pen_attribute(pen, list, REEF_ATTRIBUTE_COMM, run->probe.comm);
        }
        reef_pen_end(pen, list);
    }
    reef_pen_short_record(pen, REEF_LEAVE, kind->site);
}

// Writes all that follows the run's first Enter, which is committed.
static void rewrite(struct reef_poll_run *run, struct reef_block *block, uint64_t last_ticks)
{
    struct reef_pen pen =
        reef_pen_rewind(block, atomic_load_explicit(&block->committed, memory_order_relaxed));
    for (unsigned i = 1; i < run->kind_count; i++)
        reef_pen_short_record(&pen, REEF_ENTER, run->kinds[i].site);
    for (unsigned i = 0; i < run->request_count; i++)
        reef_pen_short_record(&pen, REEF_MPI_REQUEST_TEST, run->requests[i]);
    block->last_ticks = run->first_ticks;
    run->leave_stamp = reef_pen_next_stamp(&pen);
    reef_pen_stamp(&pen, last_ticks);
    for (unsigned i = run->kind_count; i-- > 0;)
        write_leave(run, &run->kinds[i], &pen);
    reef_pen_offer(&pen);
    run->fill = reef_pen_fill(&pen);
    run->generation = atomic_load_explicit(&block->generation, memory_order_relaxed);
}

static void start(struct reef_poll_run *run, struct reef_thread *thread, uint32_t region, uint64_t ticks)
{
    struct reef_block *block = thread->buffer.block;
    // A run that only outgrew its time difference goes on waiting for the same things.
    if (!reef_poll_run_is_last(run, block)) {
        run->curious_ticks = ticks + REEF_LONG_RUN_TICKS;
        run->request_count = run->lessons = 0;
        run->has_probe = false;
    }
    struct reef_pen pen = reef_pen_open(block);
    reef_thread_stamp(thread, &pen, ticks, REEF_ROOM_FOR_A_CALL);
    reef_pen_short_record(&pen, REEF_ENTER, region);
    reef_pen_commit(&pen);
    run->first_ticks = block->last_ticks;
    run->kind_count = 0;
}

static uint64_t patchable_ticks(uint64_t from, uint64_t to)
{
    return to < from ? 0 : to - from > UINT32_MAX ? UINT32_MAX : to - from;
}

void reef_poll_run_reshape(struct reef_poll_run *run, struct reef_thread *thread, uint32_t region,
                           uint64_t began_ticks, uint64_t returned_ticks)
{
    unsigned index = 0;
    while (index < run->kind_count && run->kinds[index].region != region)
        index++;
    if (!reef_poll_run_is_last(run, thread->buffer.block) || index == REEF_POLL_KINDS ||
        returned_ticks - run->first_ticks > UINT32_MAX) {
        start(run, thread, reef_site_of_caller(thread, region), began_ticks);
        index = 0;
    }
    if (index == run->kind_count)
        run->kinds[run->kind_count++] =
            (struct reef_poll_kind){.region = region, .site = reef_site_of_caller(thread, region)};

    run->kinds[index].calls++;
    run->kinds[index].inside_ticks += patchable_ticks(began_ticks, returned_ticks);
    rewrite(run, thread->buffer.block, run->first_ticks + patchable_ticks(run->first_ticks, returned_ticks));
}

void reef_poll_run_note_request(struct reef_poll_run *run, struct reef_thread *thread, uint32_t id)
{
    for (unsigned i = 0; i < run->request_count; i++)
        if (run->requests[i] == id)
            return;
    if (run->request_count == REEF_POLL_TARGETS)
        return;
    run->requests[run->request_count++] = id;
    rewrite(run, thread->buffer.block, thread->buffer.block->last_ticks);
}

void reef_poll_run_note_probe(struct reef_poll_run *run, struct reef_thread *thread,
                              struct reef_envelope wanted)
{
    // A loop that probes for several things waits for any of them.
    if (run->has_probe && run->probe.peer != wanted.peer)
        wanted.peer = REEF_NONE;
    if (run->has_probe && run->probe.tag != wanted.tag)
        wanted.tag = REEF_NONE;
    run->probe = wanted;
    run->has_probe = true;
    rewrite(run, thread->buffer.block, thread->buffer.block->last_ticks);
}
