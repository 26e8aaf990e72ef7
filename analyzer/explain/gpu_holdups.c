// A host that waits for its GPU, and work that waits for its launch or for other work.
//
// Dependencies are read from the times, so they hold for events, graphs, the default stream and shared GPUs
// alike, and for traces that name none of these.
#include "analyzer/explain/gpu_holdups.h"

#include "analyzer/explain/launches.h"
#include "analyzer/pairing/gpu_sharing.h"
#include "analyzer/spans.h"
#include "archive/keyed.h"

enum {
    USUAL_DELAY_NS = 10000, // work that starts this soon after it could have did not wait for anything else
    LONGEST_GUESS_NS = 100000, // from a launch to work that only its time ties to it
    SHORTEST_STALL_NS = 20000, // of a call that does not usually wait
};

enum { STREAM, PROCESS, DEVICE, SCOPES };

// All of the process's work in one of those.
struct scope {
    struct reef_key key;
    struct reef_release ended; // its latest
    uint32_t running;
    uint32_t latest_lane; // to begin work
    bool is_default;
};

struct lane {
    struct reef_release ended;
    uint64_t launched_ns; // of its running work
    bool is_running;
    struct scope *scopes[SCOPES];
};

// Kernels that one thread launches in a row.
struct turn {
    struct reef_release last;
    uint64_t launches;
};

struct recorded_event {
    struct reef_key key; // its handle
    struct scope *stream;
};

struct reef_gpu_holdups {
    struct reef_gpu_user *user;
    struct turn turn;
    struct turn turn_before;
    struct reef_launches launches;
    struct reef_launch latest;
    struct scope *all;
    struct scope *last_named; // may be NULL
    uint32_t devices;
    GHashTable *scopes;
    GHashTable *events;
    struct lane lanes[]; // by their place in the process
};

struct reef_gpu_holdups *reef_gpu_holdups_new(const struct reef_trace *trace,
                                              const struct reef_process *process, struct reef_gpu_user *user)
{
    struct reef_gpu_holdups *gpus = g_malloc0(sizeof *gpus + process->location_count * sizeof *gpus->lanes);
    *gpus = (struct reef_gpu_holdups){user, .latest.location = process->first_location,
                                      .scopes = reef_keyed_new(g_free), .events = reef_keyed_new(g_free)};
    for (uint32_t i = 0; i < process->location_count; i++) {
        const struct reef_location *location = reef_location_at(trace, process->first_location + i);
        if (location->kind != REEF_LOCATION_STREAM)
            continue;
        const struct reef_key keys[SCOPES] = {REEF_KEY(STREAM, location->gpu.stream), REEF_KEY(PROCESS),
                                              REEF_KEY(DEVICE, location->gpu.device)};
        gpus->devices += !reef_keyed_find(gpus->scopes, keys[DEVICE]);
        for (int kind = 0; kind < SCOPES; kind++)
            gpus->lanes[i].scopes[kind] = reef_keyed_ensure(gpus->scopes, keys[kind], sizeof(struct scope));
        gpus->lanes[i].scopes[STREAM]->is_default = location->gpu.is_default;
        gpus->all = gpus->lanes[i].scopes[PROCESS];
    }
    return gpus;
}

void reef_gpu_holdups_free(struct reef_gpu_holdups *gpus)
{
    reef_launches_clear(&gpus->launches);
    g_hash_table_unref(gpus->scopes);
    g_hash_table_unref(gpus->events);
    g_free(gpus);
}

static struct lane *lane_at(const struct reef_holdups *holdups, uint32_t location)
{
    return &holdups->gpus->lanes[location - holdups->first_location];
}

static void await(const struct reef_story *story, uint32_t lane, uint64_t time_ns, uint64_t signal)
{
    if (signal != REEF_NO_SIGNAL)
        REEF_LOG(story->spill, &story->awaits[lane], time_ns, signal);
}

// Holds the lane up from `*ready_ns` until the release.
static void depend(const struct reef_story *story, uint32_t lane, uint64_t *ready_ns,
                   const struct reef_release *release)
{
    if (release->time_ns <= *ready_ns)
        return;
    reef_log_holdup(story->spill, &story->holdups[lane],
                    &(struct reef_holdup){*ready_ns, release->time_ns, .cause = release->location,
                                          .region = REEF_NONE, .site = REEF_NONE});
    *ready_ns = release->time_ns;
    await(story, lane, *ready_ns, release->signal);
}

// Without its call, the work is taken to be launched just as it starts, unless other work explains that.
static struct reef_launch launch_of(struct reef_gpu_holdups *gpus, const struct lane *lane,
                                    const struct reef_event *event)
{
    uint32_t correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
    struct reef_launch *known = reef_launches_find(&gpus->launches, correlation);
    if (known) {
        known->is_answered = true;
        return *known;
    }
    uint64_t free_ns = lane->scopes[STREAM]->ended.time_ns;
    const struct reef_launch *latest = &gpus->latest;
    bool is_recent = latest->left_ns > free_ns && event->time - latest->left_ns <= LONGEST_GUESS_NS;
    if (correlation == 0 && latest->entered_ns > 0 && (latest->left_ns == 0 || is_recent))
        return *latest;
    bool follows_work = event->time - lane->scopes[DEVICE]->ended.time_ns <= USUAL_DELAY_NS;
    return (struct reef_launch){.location = latest->location,
                                .region = REEF_NONE,
                                .site = REEF_NONE,
                                .entered_ns = follows_work ? 0 : event->time,
                                .left_ns = follows_work ? 1 : event->time};
}

static void wait_for_launch(struct reef_holdups *holdups, uint32_t id, const struct reef_launch *launch,
                            uint64_t *ready_ns, uint64_t now_ns)
{
    const struct reef_story *story = holdups->story;
    const struct lane *lane = lane_at(holdups, id);
    // A call that is still open is what the work waited for, unless the stream was busy during it.
    bool was_busy = *ready_ns > launch->entered_ns;
    uint64_t launched_ns = launch->left_ns ? launch->left_ns : was_busy ? launch->entered_ns : now_ns;
    if (!launch->left_ns && !was_busy)
        reef_thread_at(holdups, launch->location)->gpu_began_ns = now_ns;
    uint64_t signal = launch->signal;
    if (signal == REEF_NO_SIGNAL && launch->entered_ns > 0)
        signal = reef_send_signal(holdups, launch->location, launched_ns, REEF_NO_SIGNAL);

    // The time before the first work is start-up, and while another stream works the GPU is not idle.
    const struct scope *own = lane->scopes[DEVICE];
    bool idles = own->running == 0 && own->ended.time_ns > 0 && launched_ns > own->ended.time_ns;
    reef_log_holdup(story->spill, &story->holdups[id],
                    &(struct reef_holdup){*ready_ns, launched_ns,
                                          idles ? launched_ns - own->ended.time_ns : 0, REEF_MARK_GPU_IDLE,
                                          false, launch->location, launch->region, launch->site});
    *ready_ns = MAX(*ready_ns, launched_ns);
    await(story, id, *ready_ns, signal);
}

static void begin_work(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                       const struct reef_event *event)
{
    struct lane *lane = lane_at(holdups, reader->id);
    const struct scope *stream = lane->scopes[STREAM];
    struct reef_launch launch = launch_of(holdups->gpus, lane, event);
    uint64_t ready_ns = lane->ended.time_ns;
    depend(holdups->story, reader->id, &ready_ns, &stream->ended);
    // Work that overlaps the stream's earlier work was still queued behind it.
    if (stream->running > 0)
        depend(holdups->story, reader->id, &ready_ns,
               &(struct reef_release){
                   event->time, reef_send_signal(holdups, stream->latest_lane, event->time, REEF_NO_SIGNAL),
                   stream->latest_lane, REEF_NO_WAIT});
    wait_for_launch(holdups, reader->id, &launch, &ready_ns, event->time);
    if (event->time - ready_ns > USUAL_DELAY_NS &&
        !reef_ask_for_turn(holdups->gpus->user, reader, event, ready_ns))
        depend(holdups->story, reader->id, &ready_ns, &lane->scopes[DEVICE]->ended);

    lane->is_running = true;
    lane->launched_ns = launch.entered_ns;
    for (int kind = 0; kind < SCOPES; kind++) {
        lane->scopes[kind]->running++;
        lane->scopes[kind]->latest_lane = reader->id;
    }
}

void reef_see_stream(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    struct lane *lane = lane_at(holdups, reader->id);
    bool begins = reef_begins_gpu_work(event);
    if (lane->is_running && (begins || reef_ends_gpu_work(event))) {
        lane->is_running = false;
        lane->ended = (struct reef_release){
            event->time, reef_send_signal(holdups, reader->id, event->time, REEF_NO_SIGNAL), reader->id,
            REEF_MARK_GPU_SYNC};
        reef_tell_of_work(holdups->gpus->user, reader, event, lane->ended.signal);
        for (int kind = 0; kind < SCOPES; kind++) {
            lane->scopes[kind]->running--;
            lane->scopes[kind]->ended = lane->ended;
        }
    }
    if (begins)
        begin_work(holdups, reader, event);
}

// The stream that a call names, directly or by an event; else NULL.
static const struct scope *stream_of(struct reef_gpu_holdups *gpus, const struct reef_event *leave,
                                     uint16_t habits)
{
    uint64_t id = reef_event_attribute(leave, REEF_ATTRIBUTE_STREAM, 0);
    uint64_t handle = reef_event_attribute(leave, REEF_ATTRIBUTE_EVENT, 0);
    if (id && (!gpus->last_named || gpus->last_named->key.part[1] != (uint32_t)id))
        gpus->last_named = reef_keyed_find(gpus->scopes, REEF_KEY(STREAM, (uint32_t)id));
    struct scope *stream = id ? gpus->last_named : NULL;
    struct reef_key key = REEF_KEY(REEF_WIDE(handle));
    if (handle && habits & REEF_RECORDS_EVENT)
        ((struct recorded_event *)reef_keyed_ensure(gpus->events, key, sizeof(struct recorded_event)))
            ->stream = stream;
    const struct recorded_event *recorded = handle && !id ? reef_keyed_find(gpus->events, key) : NULL;
    return recorded ? recorded->stream : stream;
}

// The GPU's clock may be a little behind, so that work seems to outlast the call that waited for it.
static bool outlasts(const struct reef_holdups *holdups, const struct scope *scope, uint64_t entered_ns)
{
    const struct lane *lane = scope->running > 0 ? lane_at(holdups, scope->latest_lane) : NULL;
    return lane && lane->is_running && lane->launched_ns < entered_ns;
}

static void await_lanes(struct reef_holdups *holdups, uint32_t thread)
{
    for (uint32_t i = 0; holdups->story->signals && i < holdups->process->location_count; i++)
        if (holdups->gpus->lanes[i].ended.signal != REEF_NO_SIGNAL)
            reef_await_signal(holdups, thread, holdups->gpus->lanes[i].ended.signal);
}

static void wait_for_gpu(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                         const struct reef_event *leave, const struct scope *stream)
{
    const struct reef_open_region *left = reader->left;
    struct reef_calling_thread *thread = reef_thread_at(holdups, reader->id);
    const struct reef_gpu_holdups *gpus = holdups->gpus;
    uint16_t habits = holdups->story->habits[left->region];
    const struct scope *scope = stream && !stream->is_default ? stream : gpus->all;
    const struct scope *drained = stream ? stream : gpus->devices == 1 ? gpus->all : NULL;
    struct reef_release release = scope->ended;
    if (habits & REEF_DRAINS_GPU && drained && outlasts(holdups, drained, left->entered_ns))
        release = (struct reef_release){
            leave->time, reef_send_signal(holdups, drained->latest_lane, leave->time, REEF_NO_SIGNAL),
            drained->latest_lane, REEF_MARK_GPU_SYNC};

    // A launch waits when the queue is full, and an asynchronous copy when its memory is pageable.
    uint64_t begin_ns = MAX(thread->since.begin_ns, thread->gpu_began_ns);
    bool stalls =
        leave->time - begin_ns >= SHORTEST_STALL_NS && reef_ends_most_of(&release, begin_ns, leave->time);
    bool may_be_failed_poll =
        habits & REEF_POLLS &&
        (release.time_ns <= begin_ns || reef_event_attribute(leave, REEF_ATTRIBUTE_CALLS, 0) > 0);
    if (may_be_failed_poll || !(habits & REEF_AWAITS_GPU || stalls))
        return;
    thread->since.begin_ns = begin_ns;
    reef_need_release(holdups, reader->id, &release);
    if (habits & REEF_DRAINS_GPU && scope == gpus->all)
        await_lanes(holdups, reader->id);
}

// Threads that take turns to launch, as PyTorch's forward and backward passes do, wake each other unseen.
static void take_turn(struct reef_holdups *holdups, uint32_t location, uint64_t now_ns)
{
    enum { SHORTEST_TURN = 8 };
    struct reef_gpu_holdups *gpus = holdups->gpus;
    struct turn own = gpus->turn_before;
    struct turn other = gpus->turn_before = gpus->turn;
    gpus->turn = (struct turn){.last.location = location};
    if (gpus->devices == 1 && own.last.location == location &&
        MIN(own.launches, other.launches) >= SHORTEST_TURN &&
        reef_ends_most_of(&other.last, own.last.time_ns, now_ns) &&
        !reef_thread_at(holdups, location)->is_in_journal)
        reef_note_pause(holdups, location, (struct reef_stretch){own.last.time_ns, now_ns}, &other.last);
}

REEF_INLINE void note_launch(struct reef_launch *launch, const struct reef_location_reader *reader,
                             const struct reef_event *enter, enum reef_launching launching)
{
    *launch = (struct reef_launch){(uint32_t)reef_event_attribute(enter, REEF_ATTRIBUTE_CORRELATION, 0),
                                   reader->id,
                                   (uint32_t)enter->field[REEF_REGION_FIELD],
                                   enter->site,
                                   enter->time,
                                   .lasts = launching == REEF_LAUNCHES_GRAPH};
}

static void see_launch(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                       const struct reef_event *event, enum reef_launching launching)
{
    struct reef_gpu_holdups *gpus = holdups->gpus;
    struct reef_calling_thread *thread = reef_thread_at(holdups, reader->id);
    bool is_kernel = launching != REEF_LAUNCHES_TRANSFER;
    if (event->type == REEF_ENTER) {
        if (is_kernel && gpus->turn.last.location != reader->id)
            take_turn(holdups, reader->id, event->time);
        thread->correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
        note_launch(&gpus->latest, reader, event, launching);
        if (thread->correlation)
            note_launch(reef_launches_add(&gpus->launches, thread->correlation), reader, event, launching);
        return;
    }
    uint64_t signal = reef_send_signal(holdups, reader->id, event->time, REEF_NO_SIGNAL);
    if (is_kernel && gpus->turn.last.location == reader->id)
        gpus->turn = (struct turn){{event->time, signal, reader->id, REEF_NO_WAIT}, gpus->turn.launches + 1};
    struct reef_launch *copies[] = {reef_launches_find(&gpus->launches, thread->correlation),
                                    gpus->latest.location == reader->id ? &gpus->latest : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        if (copies[i]) {
            copies[i]->left_ns = event->time;
            copies[i]->signal = signal;
        }
    }
}

void reef_see_cuda_call(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                        const struct reef_event *event)
{
    uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
    enum reef_launching launching = reef_region_at(reader->trace, region)->launching;
    uint16_t habits = holdups->story->habits[region];
    if (launching != REEF_LAUNCHES_NOTHING)
        see_launch(holdups, reader, event, launching);
    if (reader->depth >= reef_thread_at(holdups, reader->id)->call_depth || reader->finishing)
        return;
    const struct scope *stream = stream_of(holdups->gpus, event, habits);
    if (habits & (REEF_AWAITS_GPU | REEF_ONLY_ENQUEUES) || launching != REEF_LAUNCHES_NOTHING)
        wait_for_gpu(holdups, reader, event, stream);
    bool is_answered = !(habits & REEF_POLLS) || reef_thread_at(holdups, reader->id)->is_in_journal;
    if (holdups->story->awaits && !(habits & REEF_ONLY_ENQUEUES) && is_answered)
        reef_await_signal(holdups, reader->id, REEF_ROUND_TRIP);
}
