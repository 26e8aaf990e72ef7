#include "analyzer/explain/blocking.h"

// A send that is never received must not keep all later calls in memory.
enum { FIRST_QUEUE = 4, LONGEST_QUEUE = 4096, LONGEST_CHANCE_NS = 20000 };

struct reef_blocking *reef_blocking_new(struct reef_story *story, uint32_t process_index)
{
    const struct reef_process *process = reef_process_at(story->trace, process_index);
    struct reef_blocking *calls = g_malloc0(sizeof *calls + process->location_count * sizeof *calls->threads);
    calls->story = story;
    calls->process = process;
    return calls;
}

void reef_grow_calls(struct reef_blocking *calls, uint32_t thread_index)
{
    struct reef_blocking_thread *thread = &calls->threads[thread_index];
    uint64_t room = thread->ring ? 2 * (thread->mask + 1) : FIRST_QUEUE;
    struct reef_blocking_call *ring = g_new(struct reef_blocking_call, room);
    for (uint64_t i = 0; i < room; i++)
        ring[i] = (struct reef_blocking_call){.location = calls->process->first_location + thread_index};
    for (uint64_t number = thread->logged + 1; thread->ring && number <= thread->ended; number++)
        ring[number & (room - 1)] = thread->ring[number & thread->mask];
    g_free(thread->ring);
    thread->ring = ring;
    thread->mask = room - 1;
}

void reef_await_in(struct reef_blocking_call *call, uint64_t signal)
{
    if (signal == REEF_NO_SIGNAL)
        return;
    call->awaited = call->awaited ? call->awaited : g_array_new(FALSE, FALSE, sizeof signal);
    g_array_append_val(call->awaited, signal);
}

static const struct reef_release *choose_release(const struct reef_blocking_call *call)
{
    const struct reef_holdup *holdup = &call->holdup;
    const struct reef_release *chosen = &call->latest[REEF_RELEASE_NEEDED];
    const struct reef_release *receiver = &call->latest[REEF_RELEASE_RECEIVER];
    const struct reef_release *possible = &call->latest[REEF_RELEASE_POSSIBLE];
    if (chosen->time_ns <= holdup->begin_ns || reef_ends_most_of(receiver, chosen->time_ns, holdup->end_ns))
        chosen = receiver;
    return reef_ends_most_of(possible, MAX(chosen->time_ns, holdup->begin_ns), holdup->end_ns) ? possible
                                                                                               : chosen;
}

// A short wait for what the call may not have needed is as likely chance, and binds no estimate.
static void log_awaits(struct reef_story *story, struct reef_blocking_call *call,
                       const struct reef_release *release)
{
    const struct reef_holdup *holdup = &call->holdup;
    const struct reef_release *needed = &call->latest[REEF_RELEASE_NEEDED];
    uint64_t beyond_ns = holdup->end_ns - CLAMP(needed->time_ns, holdup->begin_ns, holdup->end_ns);
    if (beyond_ns > 0)
        reef_await_in(call, beyond_ns < LONGEST_CHANCE_NS ? REEF_FIXED_DELAY + beyond_ns : release->signal);
    for (guint i = 0; call->awaited && i < call->awaited->len; i++)
        REEF_LOG(story->spill, &story->awaits[call->location], holdup->end_ns,
                 g_array_index(call->awaited, uint64_t, i));
    g_clear_pointer(&call->awaited, g_array_unref);
}

REEF_INLINE void log_call(struct reef_blocking *calls, struct reef_blocking_call *call)
{
    struct reef_story *story = calls->story;
    const struct reef_release *release = choose_release(call);
    struct reef_holdup *holdup = &call->holdup;
    holdup->end_ns = MAX(release->time_ns, holdup->begin_ns);
    holdup->kind = release->kind;
    holdup->cause = release->location;
    holdup->wait_ns = release->kind == REEF_NO_WAIT ? 0 : UINT64_MAX;
    reef_log_holdup(story->spill, &story->holdups[call->location], holdup);
    calls->holdup_count += holdup->end_ns > holdup->begin_ns;
    if (holdup->polls)
        story->has_polled[call->location] = true;
    if (story->awaits)
        log_awaits(story, call, release);
    memset(call->latest, 0, sizeof call->latest);
    call->holds = 0;
}

REEF_INLINE void log_settled(struct reef_blocking *calls, struct reef_blocking_thread *thread,
                             uint64_t most_left)
{
    for (; thread->logged < thread->ended; thread->logged++) {
        struct reef_blocking_call *first = &thread->ring[(thread->logged + 1) & thread->mask];
        if (first->holds > 0 && thread->ended - thread->logged <= most_left)
            break;
        log_call(calls, first);
    }
}

void reef_blocking_read(struct reef_blocking *calls, struct reef_tape_reader *journal,
                        enum reef_entry_kind kind, uint32_t thread_index, unsigned flags)
{
    struct reef_blocking_thread *thread = &calls->threads[thread_index];
    REEF_HOLD(thread);
    struct reef_blocking_call *call =
        reef_call_with(calls, (struct reef_call_ticket){thread_index, thread->ended + 1});
    if (kind == REEF_ENTRY_RELEASE) {
        struct reef_release_entry entry;
        REEF_TAPE_READ(journal, &entry);
        reef_offer_release(call, REEF_RELEASE_NEEDED,
                           &(struct reef_release){entry.time_ns, entry.signal, (uint32_t)entry.location,
                                                  (enum reef_mark_kind)entry.kind});
    } else if (kind == REEF_ENTRY_AWAIT) {
        struct reef_await_entry entry;
        REEF_TAPE_READ(journal, &entry);
        reef_await_in(call, entry.signal);
    } else {
        struct reef_call_entry entry;
        REEF_TAPE_READ(journal, &entry);
        uint64_t begin_ns = reef_step_by(&thread->last_ns, entry.begin_step);
        call->holdup =
            (struct reef_holdup){begin_ns, begin_ns + entry.length_ns, .polls = flags,
                                 .region = reef_long_id(entry.region), .site = reef_long_id(entry.site)};
        call->holds += (int32_t)entry.mentions;
        thread->ended++;
        log_settled(calls, thread, LONGEST_QUEUE);
        if (thread->ended - thread->logged > thread->mask)
            reef_grow_calls(calls, thread_index);
    }
}

void reef_blocking_finish(struct reef_blocking *calls)
{
    struct reef_story *story = calls->story;
    for (uint32_t i = 0; i < calls->process->location_count; i++) {
        log_settled(calls, &calls->threads[i], 0);
        g_free(calls->threads[i].ring);
        reef_close_holdups(story, calls->process->first_location + i);
    }
    story->holdup_count += calls->holdup_count;
    g_free(calls);
}
