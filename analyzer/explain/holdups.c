#include "analyzer/explain/gpu_holdups.h"
#include "analyzer/spans.h"
#include "archive/keyed.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct ended_thread {
    struct reef_key key; // the thread's number in its process
    struct reef_release end;
};

struct reef_holdups *reef_holdups_new(struct reef_story *story, uint32_t process_index,
                                      struct reef_tape_writer *journal, struct reef_gpu_user *gpus)
{
    const struct reef_process *process = reef_process_at(story->trace, process_index);
    struct reef_holdups *holdups =
        g_malloc0(sizeof *holdups + process->location_count * sizeof *holdups->threads);
    *holdups = (struct reef_holdups){story,
                                     story->habits,
                                     process,
                                     process->first_location,
                                     journal,
                                     .last_signal = (uint64_t)process_index << REEF_SIGNAL_COUNT_BITS,
                                     .gpus = gpus ? reef_gpu_holdups_new(story->trace, process, gpus) : NULL};
    return holdups;
}

void reef_holdups_finish(struct reef_holdups *holdups)
{
    for (uint32_t i = 0; i < holdups->process->location_count; i++)
        reef_close_holdups(holdups->story, holdups->first_location + i);
    g_clear_pointer(&holdups->gpus, reef_gpu_holdups_free);
    g_clear_pointer(&holdups->ended_threads, g_hash_table_unref);
    g_free(holdups);
}

static void begin_entry(struct reef_holdups *holdups, uint32_t location, enum reef_entry_kind kind)
{
    reef_thread_at(holdups, location)->is_in_journal = true;
    REEF_JOURNAL_HEAD(holdups->journal, kind, 0, location - holdups->first_location);
}

void reef_need_release(struct reef_holdups *holdups, uint32_t location, const struct reef_release *release)
{
    begin_entry(holdups, location, REEF_ENTRY_RELEASE);
    REEF_TAPE_WRITE(holdups->journal, struct reef_release_entry, release->time_ns, release->location,
                    release->kind, release->signal);
}

void reef_await_signal(struct reef_holdups *holdups, uint32_t location, uint64_t signal)
{
    begin_entry(holdups, location, REEF_ENTRY_AWAIT);
    REEF_TAPE_WRITE(holdups->journal, struct reef_await_entry, signal);
}

REEF_APART void write_call(struct reef_holdups *holdups, struct reef_calling_thread *thread,
                           const struct reef_call_start *since, uint64_t end_ns)
{
    REEF_JOURNAL_HEAD(holdups->journal, REEF_ENTRY_CALL, since->polls, (uint64_t)(thread - holdups->threads));
    REEF_TAPE_WRITE(holdups->journal, struct reef_call_entry, reef_step_to(&thread->last_ns, since->begin_ns),
                    end_ns - since->begin_ns, reef_short_id(since->region), reef_short_id(since->site),
                    thread->mentions);
    thread->calls_ended++;
    thread->mentions = 0;
    thread->is_in_journal = false;
}

__attribute__((noinline)) uint64_t reef_log_signal(struct reef_holdups *holdups, uint32_t location,
                                                   uint64_t time_ns, uint64_t signal)
{
    signal = signal == REEF_NO_SIGNAL ? ++holdups->last_signal : signal;
    REEF_LOG(holdups->story->spill, &holdups->story->signals[location], time_ns, signal);
    return signal;
}

void reef_note_pause(struct reef_holdups *holdups, uint32_t location, struct reef_stretch pause,
                     const struct reef_release *release)
{
    reef_need_release(holdups, location, release);
    write_call(holdups, reef_thread_at(holdups, location),
               &(struct reef_call_start){pause.begin_ns, REEF_NONE, REEF_NONE, false}, pause.end_ns);
}

static bool may_block(enum reef_family family)
{
    return (1 << REEF_FAMILY_MPI | 1 << REEF_FAMILY_CUDA_CALL | 1 << REEF_FAMILY_PTHREAD) >> family & 1;
}

// Polls that fail and the one that succeeds are one wait. So are probes and the receive that follows.
REEF_INLINE void begin_call(const struct reef_holdups *holdups, struct reef_calling_thread *thread,
                            const struct reef_location_reader *reader, const struct reef_event *event)
{
    uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
    thread->call_depth = reader->depth;
    thread->gpu_began_ns = 0;
    if (thread->polls > 0 || thread->has_probed) {
        thread->since.polls = thread->polls > 0;
        if (holdups->habits[region] & REEF_POLLS ? thread->polls > 0
                                                 : thread->has_probed && thread->polls != 1)
            return;
        thread->polls = 0;
        thread->has_probed = false;
    }
    thread->since = (struct reef_call_start){event->time, region, event->site, false};
}

REEF_INLINE void end_call(struct reef_holdups *holdups, struct reef_calling_thread *thread,
                          const struct reef_location_reader *reader, const struct reef_event *event)
{
    uint16_t habits = holdups->habits[event->field[REEF_REGION_FIELD]];
    thread->call_depth = 0;
    if (thread->is_in_journal) {
        // One poll now and then is no loop.
        if (habits & REEF_POLLS && thread->polls < 2) {
            thread->since.begin_ns = reader->left->entered_ns;
            thread->since.polls = false;
        }
        write_call(holdups, thread, &thread->since, event->time);
        thread->has_probed = false;
        thread->polls = 0;
    } else if (habits & REEF_COMMUNICATES || event->family != REEF_FAMILY_MPI) {
        // After any other call of MPI's, the wait goes on: a program may ask for a message's size after a
        // probe.
        thread->has_probed = habits & REEF_PROBES;
        thread->polls =
            habits & REEF_POLLS ? thread->polls + reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1) : 0;
    }
}

// Until a thread begins, it depends on its process's first. Those that MPI and CUDA start lead nowhere.
REEF_APART void begin_thread(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                             uint64_t begin_ns)
{
    struct reef_story *story = holdups->story;
    uint32_t first = reader->process->first_location;
    const struct reef_calling_thread *starter = reef_thread_at(holdups, first);
    reef_thread_at(holdups, reader->id)->has_begun = true;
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

void reef_holdups_see_join(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    enum { THREAD_NUMBER = 1 };
    struct reef_key key = REEF_KEY(REEF_WIDE(event->field[THREAD_NUMBER]));
    if (event->field[THREAD_NUMBER] == OTF2_UNDEFINED_UINT64)
        return;
    holdups->ended_threads = holdups->ended_threads ? holdups->ended_threads : reef_keyed_new(g_free);
    struct ended_thread *ended = reef_keyed_ensure(holdups->ended_threads, key, sizeof *ended);
    if (event->type == REEF_THREAD_END) {
        ended->end = (struct reef_release){event->time,
                                           reef_send_signal(holdups, reader->id, event->time, REEF_NO_SIGNAL),
                                           reader->id, REEF_NO_WAIT};
        return;
    }
    // A library that joins its own threads is just busy.
    const struct reef_calling_thread *thread = reef_thread_at(holdups, reader->id);
    if (thread->call_depth > 0 &&
        reef_region_at(reader->trace, thread->since.region)->family == REEF_FAMILY_PTHREAD &&
        !was_dismissed(reader->trace, &ended->end, thread->since.begin_ns))
        reef_need_release(holdups, reader->id, &ended->end);
    g_hash_table_remove(holdups->ended_threads, &key);
}

REEF_INLINE_ACROSS void reef_holdups_turn_to(struct reef_holdups *holdups,
                                             const struct reef_location_reader *reader, uint64_t time_ns)
{
    holdups->thread = &holdups->threads[reader->place];
    if (G_UNLIKELY(!holdups->thread->has_begun))
        begin_thread(holdups, reader, time_ns);
}

REEF_INLINE_ACROSS void reef_holdups_see_region(struct reef_holdups *holdups,
                                                const struct reef_location_reader *reader,
                                                const struct reef_event *event, bool enters)
{
    struct reef_calling_thread *thread = holdups->thread;
    if (thread->call_depth == 0 && (!enters || !may_block(event->family))) {
        thread->polls = 0;
        thread->has_probed = false;
        return;
    }
    if (thread->call_depth == 0)
        begin_call(holdups, thread, reader, event);
    if (event->family == REEF_FAMILY_CUDA_CALL && holdups->gpus)
        reef_see_cuda_call(holdups, reader, event);
    if (!enters && reader->depth < thread->call_depth)
        end_call(holdups, thread, reader, event);
}
