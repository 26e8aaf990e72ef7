#include "analyzer/explain/blocking.h"

// A send that is never received must not keep all later calls in memory.
enum { LONGEST_QUEUE = 4096, LONGEST_CHANCE_NS = 20000 };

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

static void log_call(struct reef_story *story, struct reef_blocking_call *call)
{
    const struct reef_release *release = choose_release(call);
    struct reef_holdup *holdup = &call->holdup;
    holdup->end_ns = MAX(release->time_ns, holdup->begin_ns);
    holdup->kind = release->kind;
    holdup->cause = release->location;
    holdup->wait_ns = release->kind == REEF_NO_WAIT ? 0 : UINT64_MAX;
    reef_log_holdup(story->spill, &story->holdups[call->location], holdup);
    story->holdup_count += holdup->end_ns > holdup->begin_ns;
    story->has_polled[call->location] |= holdup->polls;
    // A short wait for what the call may not have needed is as likely chance, and binds no estimate.
    const struct reef_release *needed = &call->latest[REEF_RELEASE_NEEDED];
    uint64_t beyond_ns = holdup->end_ns - CLAMP(needed->time_ns, holdup->begin_ns, holdup->end_ns);
    if (story->awaits && beyond_ns > 0)
        reef_await_signal(call,
                          beyond_ns < LONGEST_CHANCE_NS ? REEF_FIXED_DELAY + beyond_ns : release->signal);
    for (guint i = 0; call->awaited && i < call->awaited->len; i++)
        REEF_LOG(story->spill, &story->awaits[call->location], holdup->end_ns,
                 g_array_index(call->awaited, uint64_t, i));
    call->is_logged = true;
}

static void recycle(struct reef_holdups *holdups, struct reef_blocking_call *call)
{
    g_clear_pointer(&call->awaited, g_array_unref);
    call->next = holdups->spare_calls;
    holdups->spare_calls = call;
}

struct reef_blocking_call *reef_hold_call(struct reef_holdups *holdups, uint32_t location)
{
    struct reef_blocking_thread *thread = &holdups->threads[location];
    if (thread->call_depth == 0)
        return NULL;
    if (!thread->current) {
        struct reef_blocking_call *call = holdups->spare_calls;
        holdups->spare_calls = call ? call->next : NULL;
        call = call ? call : g_new(struct reef_blocking_call, 1);
        *call = (struct reef_blocking_call){.holdup = thread->since, .location = location, .holds = 1};
        call->holdup.end_ns = UINT64_MAX;
        *(thread->first ? &thread->last->next : &thread->first) = call;
        thread->last = thread->current = call;
        thread->call_count++;
    }
    thread->current->holds++;
    return thread->current;
}

void reef_let_go(struct reef_holdups *holdups, struct reef_blocking_call *call)
{
    struct reef_blocking_thread *thread = &holdups->threads[call->location];
    if (--call->holds == 0 && call->is_logged)
        recycle(holdups, call);
    while (thread->first && (thread->first->holds == 0 || thread->call_count > LONGEST_QUEUE)) {
        struct reef_blocking_call *first = thread->first;
        thread->first = first->next;
        thread->call_count--;
        log_call(holdups->story, first);
        if (first->holds == 0)
            recycle(holdups, first);
    }
}

void reef_offer_release(struct reef_blocking_call *call, enum reef_certainty certainty,
                        const struct reef_release *release)
{
    struct reef_release *latest = &call->latest[certainty];
    if (call->is_logged || release->time_ns > call->holdup.end_ns)
        return;
    if (certainty == REEF_RELEASE_NEEDED)
        reef_await_signal(call, release->signal);
    bool is_later = release->time_ns > latest->time_ns ||
                    (release->time_ns == latest->time_ns && release->kind < latest->kind);
    if (is_later && release->location != call->location)
        *latest = *release;
}

void reef_await_signal(struct reef_blocking_call *call, uint64_t signal)
{
    if (signal == REEF_NO_SIGNAL)
        return;
    call->awaited = call->awaited ? call->awaited : g_array_new(FALSE, FALSE, sizeof signal);
    g_array_append_val(call->awaited, signal);
}

uint64_t reef_send_signal(struct reef_holdups *holdups, uint32_t location, uint64_t time_ns, uint64_t signal)
{
    struct reef_story *story = holdups->story;
    if (!story->signals)
        return REEF_NO_SIGNAL;
    signal = signal == REEF_NO_SIGNAL ? ++holdups->last_signal : signal;
    REEF_LOG(story->spill, &story->signals[location], time_ns, signal);
    return signal;
}
