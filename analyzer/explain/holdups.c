#include "analyzer/explain/blocking.h"
#include "analyzer/spans.h"
#include "archive/keyed.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct ended_thread {
    struct reef_key key; // process, and the thread's number there
    struct reef_release end;
};

struct reef_holdups *reef_holdups_new(struct reef_story *story,
                                      const struct reef_collective_matcher *collectives)
{
    const struct reef_trace *trace = story->trace;
    struct reef_holdups *holdups = g_new(struct reef_holdups, 1);
    *holdups = (struct reef_holdups){.story = story,
                                     .threads = g_new0(struct reef_blocking_thread, trace->locations->len),
                                     .collectives = collectives,
                                     .gatherings = reef_keyed_new(NULL),
                                     .attendances = reef_keyed_new(NULL),
                                     .ended_threads = reef_keyed_new(g_free),
                                     .gpus = trace->devices->len > 0 ? reef_gpu_holdups_new(trace) : NULL};
    return holdups;
}

void reef_holdups_finish(struct reef_holdups *holdups)
{
    struct reef_story *story = holdups->story;
    reef_finish_collectives(holdups);
    for (guint i = 0; i < story->trace->locations->len; i++) {
        reef_log_close(story->spill, &story->holdups[i]);
        if (story->signals) {
            reef_log_close(story->spill, &story->signals[i]);
            reef_log_close(story->spill, &story->awaits[i]);
        }
    }
    for (struct reef_blocking_call *call; (call = holdups->spare_calls); g_free(call))
        holdups->spare_calls = call->next;
    reef_free_spare_parties(holdups);
    g_clear_pointer(&holdups->gpus, reef_gpu_holdups_free);
    g_hash_table_unref(holdups->gatherings);
    g_hash_table_unref(holdups->attendances);
    g_hash_table_unref(holdups->ended_threads);
    g_free(holdups->threads);
    g_free(holdups);
}

static bool may_block(enum reef_family family)
{
    return family == REEF_FAMILY_MPI || family == REEF_FAMILY_CUDA_CALL || family == REEF_FAMILY_PTHREAD;
}

// Polls that fail and the one that succeeds are one wait. So are probes and the receive that follows.
static void begin_call(struct reef_blocking_thread *thread, const struct reef_location_reader *reader,
                       const struct reef_event *event, uint16_t habits)
{
    thread->call_depth = reader->depth;
    thread->gpu_began_ns = 0;
    thread->since.polls = thread->polls > 0;
    if (habits & REEF_POLLS ? thread->polls > 0 : thread->has_probed && thread->polls != 1)
        return;
    thread->polls = 0;
    thread->has_probed = false;
    thread->since = (struct reef_holdup){
        .begin_ns = event->time, .region = (uint32_t)event->field[REEF_REGION_FIELD], .site = event->site};
}

static void end_call(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                     const struct reef_event *event, uint16_t habits)
{
    struct reef_blocking_thread *thread = &holdups->threads[reader->id];
    if (thread->blocking_send)
        reef_end_blocking_send(holdups, reader, event);
    thread->call_depth = 0;
    struct reef_blocking_call *call = g_steal_pointer(&thread->current);
    if (call) {
        // One poll now and then is no loop.
        if (habits & REEF_POLLS && thread->polls < 2) {
            call->holdup.begin_ns = reader->stack[reader->depth].entered_ns;
            call->holdup.polls = false;
        }
        call->holdup.end_ns = event->time;
        reef_let_go(holdups, call);
    }
    // A program may ask for a message's size between the probe and the receive.
    bool is_question = !(habits & REEF_COMMUNICATES) && reef_family_of(reader, event) == REEF_FAMILY_MPI;
    thread->has_probed = !call && (habits & REEF_PROBES || (is_question && thread->has_probed));
    if (!call && habits & REEF_POLLS)
        thread->polls += reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1);
    else if (call || !is_question)
        thread->polls = 0;
}

static void see_region(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                       const struct reef_event *event)
{
    struct reef_blocking_thread *thread = &holdups->threads[reader->id];
    enum reef_family family = reef_family_of(reader, event);
    uint16_t habits = holdups->story->habits[event->field[REEF_REGION_FIELD]];
    if (thread->call_depth == 0 && !may_block(family)) {
        thread->polls = 0;
        thread->has_probed = false;
        return;
    }
    if (thread->call_depth == 0)
        begin_call(thread, reader, event, habits);
    if (family == REEF_FAMILY_CUDA_CALL && holdups->gpus)
        reef_see_cuda_call(holdups, reader, event);
    if (reader->depth < thread->call_depth)
        end_call(holdups, reader, event, habits);
}

// Until a thread begins, it depends on its process's first. Those that MPI and CUDA start lead nowhere.
static void begin_thread(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                         uint64_t begin_ns)
{
    struct reef_story *story = holdups->story;
    uint32_t first = reader->process->first_location;
    const struct reef_blocking_thread *starter = &holdups->threads[first];
    holdups->threads[reader->id].has_begun = true;
    if (reader->id == first ||
        (starter->call_depth > 0 &&
         reef_region_at(story->trace, starter->since.region)->family != REEF_FAMILY_PTHREAD))
        return;
    reef_log_holdup(
        story->spill, &story->holdups[reader->id],
        &(struct reef_holdup){.end_ns = begin_ns, .cause = first, .region = REEF_NONE, .site = REEF_NONE});
    if (story->awaits)
        REEF_LOG(story->spill, &story->awaits[reader->id], begin_ns,
                 reef_send_signal(holdups, first, begin_ns, REEF_NO_SIGNAL));
}

// A pool's thread sleeps until it is told to end, just before it is joined. It waits for its joiner.
static bool was_dismissed(const struct reef_trace *trace, const struct reef_release *end, uint64_t join_ns)
{
    if (end->time_ns == 0)
        return false;
    const struct reef_location *thread = reef_location_at(trace, end->location);
    uint64_t life_ns = end->time_ns - MIN(thread->begin_ns, end->time_ns);
    uint64_t apart_ns = MAX(end->time_ns, join_ns) - MIN(end->time_ns, join_ns);
    return apart_ns < life_ns / 10 && thread->cpu_ns < life_ns / 4 * 3;
}

static void see_join(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    enum { THREAD_NUMBER = 1 };
    struct reef_key key = REEF_KEY(reader->location->process, REEF_WIDE(event->field[THREAD_NUMBER]));
    if (event->field[THREAD_NUMBER] == OTF2_UNDEFINED_UINT64)
        return;
    struct ended_thread *ended = reef_keyed_ensure(holdups->ended_threads, key, sizeof *ended);
    if (event->type == REEF_THREAD_END) {
        ended->end = (struct reef_release){event->time,
                                           reef_send_signal(holdups, reader->id, event->time, REEF_NO_SIGNAL),
                                           reader->id, REEF_NO_WAIT};
        return;
    }
    // A library that joins its own threads is just busy.
    const struct reef_blocking_thread *thread = &holdups->threads[reader->id];
    if (thread->call_depth > 0 &&
        reef_region_at(reader->trace, thread->since.region)->family == REEF_FAMILY_PTHREAD &&
        !was_dismissed(reader->trace, &ended->end, thread->since.begin_ns)) {
        struct reef_blocking_call *call = reef_hold_call(holdups, reader->id);
        reef_offer_release(call, REEF_RELEASE_NEEDED, &ended->end);
        reef_let_go(holdups, call);
    }
    g_hash_table_remove(holdups->ended_threads, &key);
}

void reef_holdups_see(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                      const struct reef_event *event)
{
    if (reader->location->kind == REEF_LOCATION_STREAM && holdups->gpus)
        reef_see_stream(holdups, reader, event);
    if (reader->location->kind != REEF_LOCATION_THREAD)
        return;
    if (G_UNLIKELY(!holdups->threads[reader->id].has_begun))
        begin_thread(holdups, reader, event->time);
    switch (event->type) {
    case REEF_ENTER:
    case REEF_LEAVE:
        see_region(holdups, reader, event);
        break;
    case REEF_THREAD_END:
    case REEF_THREAD_WAIT:
        see_join(holdups, reader, event);
        break;
    case REEF_MPI_COLLECTIVE_BEGIN:
    case REEF_MPI_COLLECTIVE_END:
    case REEF_RMA_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_END:
    case REEF_COLLECTIVE_REQUEST:
    case REEF_COLLECTIVE_COMPLETE:
        reef_see_collective(holdups, reader, event);
        break;
    default:
        break;
    }
}

static uint64_t time_computing(const struct reef_story *story, struct reef_log_cache *cache,
                               uint32_t location, const struct reef_holdup *holdup)
{
    uint64_t computing_ns = 0;
    struct reef_log_cursor trail = reef_log_seek(cache, &story->trails[location], holdup->begin_ns + 1);
    uint64_t now_ns = holdup->begin_ns;
    for (const uint64_t *record; now_ns < holdup->end_ns && (record = reef_log_next(&trail));) {
        uint64_t end_ns = MIN(record[REEF_TRAIL_END], holdup->end_ns);
        if (reef_activity_at(story->activities, record[REEF_TRAIL_ACTIVITY])->key.function)
            computing_ns += end_ns - now_ns;
        now_ns = end_ns;
    }
    return computing_ns;
}

void reef_shorten_busy_polling(struct reef_story *story, struct reef_log_cache *cache, uint32_t location)
{
    struct reef_log shortened = {0};
    struct reef_log_cursor holdups = reef_log_seek(cache, &story->holdups[location], 0);
    for (const uint64_t *record; (record = reef_log_next(&holdups));) {
        struct reef_holdup holdup = reef_holdup_from(record);
        holdup.begin_ns += holdup.polls ? time_computing(story, cache, location, &holdup) : 0;
        reef_log_holdup(story->spill, &shortened, &holdup);
    }
    reef_log_close(story->spill, &shortened);
    reef_log_clear(&story->holdups[location]);
    story->holdups[location] = shortened;
}
