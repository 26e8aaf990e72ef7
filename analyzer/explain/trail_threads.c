// A thread's trail: its calls as they were recorded, and between them the code that the samples found.
#include "analyzer/explain/trail.h"
#include "analyzer/explain/trail_pen.h"
#include "archive/keyed.h"

// A busy thread on a crowded node can go this long without a sample.
enum { LONGEST_PREEMPTION_NS = 30000000 };

struct usual_code {
    struct reef_key key; // the region around the code, and the region and site of the event that ends it
    const struct reef_function *function;
    uint32_t changes;
    bool is_known;
};

static uint64_t period_of(const struct reef_trail_writer *writer)
{
    uint64_t rate = writer->process->sampling.rate;
    return rate ? 1000000000 / rate : 0;
}

REEF_INLINE void add_function(struct reef_trail_writer *writer, struct reef_trail *trail, uint32_t region,
                              const struct reef_function *function, uint32_t changes, uint64_t end_ns)
{
    struct reef_activity_key key = {function, region, REEF_NONE, REEF_ACTIVITY_CODE,
                                    .changes = trail->changes | changes};
    reef_trail_extend(writer, trail, &key, end_ns);
}

// Between two samples, each names the half that is nearer to it.
REEF_APART void add_glimpsed_code(struct reef_trail_writer *writer, struct reef_trail *trail,
                                  struct usual_code *usual, uint64_t end_ns)
{
    uint32_t region = usual->key.part[0];
    struct reef_activity_key resting = {NULL, region, usual->key.part[2], REEF_ACTIVITY_OFF_CPU,
                                        .changes = trail->changes};
    const struct reef_function *before = NULL;
    for (struct reef_glimpse *seen = &trail->glimpse; seen->time_ns <= end_ns;
         reef_glimpses_next(trail->glimpses, seen)) {
        // The same function on both sides of a pause is more likely to have lost its core than to have slept.
        uint64_t patience_ns = (seen->function == before ? 4 : 1) * (uint64_t)LONGEST_PREEMPTION_NS;
        if (seen->time_ns > trail->log.last_ns + seen->weight_ns + patience_ns)
            reef_trail_extend(writer, trail, &resting, seen->time_ns - seen->weight_ns);
        else if (before && (before != seen->function || usual->changes != seen->changes))
            add_function(writer, trail, region, before, usual->changes,
                         (trail->log.last_ns + seen->time_ns) / 2);
        add_function(writer, trail, region, seen->function, seen->changes, seen->time_ns);
        before = seen->function;
        *usual = (struct usual_code){usual->key, seen->function, seen->changes, true};
    }
}

// Most stretches are too short to hold a sample: they take the name that was last seen before the same call.
// Returns the longest that surely takes the name given.
static uint64_t name_by_samples(struct reef_trail_writer *writer, struct reef_trail *trail,
                                struct reef_activity_key *code, uint32_t next, uint64_t end_ns)
{
    struct usual_code *usual =
        trail->glimpses
            ? reef_keyed_ensure(writer->usual_code, REEF_KEY(code->region, next, code->site), sizeof *usual)
            : NULL;
    if (usual && trail->glimpse.time_ns <= end_ns)
        add_glimpsed_code(writer, trail, usual, end_ns);
    bool is_known = usual && usual->is_known;
    // Samples can come late, but the next one tells for how long the thread was off the CPU at most.
    uint64_t patience_ns = 2 * trail->period_ns + (is_known ? LONGEST_PREEMPTION_NS : 0);
    if (end_ns - trail->log.last_ns > patience_ns && trail->glimpse.resting_ns > patience_ns &&
        trail->period_ns) {
        code->kind = REEF_ACTIVITY_OFF_CPU;
        return 0;
    }
    if (is_known) {
        code->function = usual->function;
        code->site = REEF_NONE;
        code->changes |= usual->changes;
    }
    return trail->period_ns ? patience_ns : UINT64_MAX;
}

REEF_APART void add_code_with_care(struct reef_trail_writer *writer, struct reef_trail *trail,
                                   struct reef_shortcut *shortcut, uint64_t end_ns)
{
    struct reef_activity_key code = {NULL, shortcut->around, (uint32_t)(shortcut->call >> 32),
                                     REEF_ACTIVITY_CODE, .changes = trail->changes};
    uint64_t longest_ns = name_by_samples(writer, trail, &code, (uint32_t)shortcut->call, end_ns);
    shortcut->longest_ns = 0;
    if (end_ns <= trail->log.last_ns)
        return;
    shortcut->activity = reef_trail_find(writer, &code);
    shortcut->id = shortcut->activity->id;
    shortcut->longest_ns = trail->changes ? 0 : (uint32_t)MIN(longest_ns, UINT32_MAX);
    reef_trail_extend_by(writer, trail, shortcut->activity, end_ns);
}

REEF_INLINE void add_code(struct reef_trail_writer *writer, struct reef_trail *trail, uint32_t region,
                          uint32_t next, uint32_t site, uint64_t end_ns)
{
    struct reef_shortcut *shortcut = &writer->shortcuts[(next + 5 * site + 37 * region) % REEF_SHORTCUTS];
    REEF_HOLD(shortcut);
    uint64_t call = next | (uint64_t)site << 32;
    if (G_LIKELY(shortcut->call == call && shortcut->around == region && shortcut->naming == trail->naming &&
                 end_ns - trail->log.last_ns < shortcut->longest_ns && end_ns < trail->glimpse.time_ns &&
                 shortcut->activity->id == shortcut->id)) {
        reef_trail_extend_by(writer, trail, shortcut->activity, end_ns);
        return;
    }
    shortcut->call = call;
    shortcut->around = region;
    shortcut->naming = trail->naming;
    add_code_with_care(writer, trail, shortcut, end_ns);
}

static uint32_t region_around_polls(const struct reef_trail_writer *writer,
                                    const struct reef_location_reader *reader,
                                    const struct reef_open_region *call)
{
    while (call > reader->stack && writer->habits[call->region] & REEF_POLLS)
        call--;
    return writer->habits[call->region] & REEF_POLLS ? REEF_NONE : call->region;
}

REEF_INLINE struct reef_activity_key key_of_call(const struct reef_trail *trail,
                                                 const struct reef_open_region *call)
{
    return (struct reef_activity_key){
        NULL, call->region, call->site, REEF_ACTIVITY_CALL, trail->open.traits, .changes = trail->changes};
}

static void add_computing(struct reef_trail_writer *writer, struct reef_trail *trail,
                          const struct reef_location_reader *reader, const struct reef_open_region *call,
                          const struct reef_glimpse *seen, uint64_t end_ns)
{
    trail->computing_ns[call->family == REEF_FAMILY_CUDA_CALL] += end_ns - MIN(trail->log.last_ns, end_ns);
    add_function(writer, trail, region_around_polls(writer, reader, call), seen->function, seen->changes,
                 end_ns);
}

// Between collapsed polls the caller runs, and may well compute.
REEF_APART void add_glimpsed_call(struct reef_trail_writer *writer, struct reef_trail *trail,
                                  const struct reef_location_reader *reader,
                                  const struct reef_open_region *call, uint64_t end_ns)
{
    struct reef_activity_key key = key_of_call(trail, call);
    bool polls = writer->habits[call->region] & REEF_POLLS;
    struct reef_glimpse last = {0};
    for (struct reef_glimpse *seen = &trail->glimpse; seen->time_ns <= end_ns;
         reef_glimpses_next(trail->glimpses, seen)) {
        if (!polls)
            continue;
        if (!seen->computes)
            reef_trail_extend(writer, trail, &key, seen->time_ns);
        else if (seen->resting_ns > LONGEST_PREEMPTION_NS)
            reef_trail_extend(writer, trail, &key, seen->time_ns - MIN(seen->weight_ns, seen->time_ns));
        if (seen->computes)
            add_computing(writer, trail, reader, call, seen, seen->time_ns);
        last = *seen;
    }
    if (last.computes && trail->glimpse.resting_ns <= LONGEST_PREEMPTION_NS)
        add_computing(writer, trail, reader, call, &last, end_ns);
}

REEF_APART void add_milestone(const struct reef_trail_writer *writer, struct reef_trail *trail)
{
    trail->milestone_block = trail->log.index.block_count;
    REEF_LOG(writer->story->spill, &trail->milestones, trail->log.last_ns,
             trail->library_ns - trail->cuda_ns - trail->computing_ns[false],
             trail->cuda_ns - trail->computing_ns[true]);
}

REEF_INLINE void add_call(struct reef_trail_writer *writer, struct reef_trail *trail,
                          const struct reef_location_reader *reader, const struct reef_open_region *call,
                          bool ends, uint64_t end_ns)
{
    if (G_UNLIKELY(trail->milestone_block != trail->log.index.block_count))
        add_milestone(writer, trail);
    if (call->family == REEF_FAMILY_MPI || call->family == REEF_FAMILY_CUDA_CALL)
        trail->library_ns += end_ns - MIN(trail->log.last_ns, end_ns);
    if (call->family == REEF_FAMILY_CUDA_CALL)
        trail->cuda_ns += end_ns - MIN(trail->log.last_ns, end_ns);
    if (G_UNLIKELY(trail->glimpse.time_ns <= end_ns))
        add_glimpsed_call(writer, trail, reader, call, end_ns);
    struct reef_activity_key key = key_of_call(trail, call);
    struct reef_activity_totals *totals = reef_trail_extend(writer, trail, &key, end_ns);
    if (!ends)
        return;
    totals->count++;
    trail->open.traits = 0;
    if (trail->messages == 0)
        return;
    totals->messages += trail->messages;
    totals->repeats += trail->repeats;
    totals->bytes += trail->bytes;
    trail->messages = trail->repeats = trail->bytes = 0;
}

static void note_naming(const struct reef_trail_writer *writer, struct reef_trail *trail)
{
    trail->naming = trail->changes ? REEF_NONE : 2 * writer->index + (trail->glimpses != NULL);
}

static void note_changes(struct reef_trail *trail, uint32_t changes, bool enters)
{
    for (; changes; changes &= changes - 1) {
        unsigned bit = (unsigned)__builtin_ctz(changes);
        trail->change_depths[bit] += enters ? 1 : -1U;
        trail->changes = (trail->changes & ~(1U << bit)) | (uint32_t)(trail->change_depths[bit] > 0) << bit;
    }
}

REEF_APART void note_launch(struct reef_trail_writer *writer, const struct reef_trail *trail,
                            const struct reef_event *enter, enum reef_launching launching)
{
    uint32_t correlation = (uint32_t)reef_event_attribute(enter, REEF_ATTRIBUTE_CORRELATION, 0);
    *reef_launches_add(&writer->launches, correlation) =
        (struct reef_launch){.correlation = correlation,
                             .site = enter->site,
                             .left_ns = UINT64_MAX,
                             .changes = trail->changes & ~writer->changes[enter->field[REEF_REGION_FIELD]],
                             .lasts = launching == REEF_LAUNCHES_GRAPH};
}

REEF_APART void begin_thread(struct reef_trail_writer *writer, struct reef_trail *trail,
                             const struct reef_location_reader *reader)
{
    trail->has_begun = true;
    trail->period_ns = period_of(writer);
    trail->glimpses = reef_glimpses_new(writer->story, writer->reading, reader->id);
    reef_glimpses_next(trail->glimpses, &trail->glimpse);
    note_naming(writer, trail);
}

REEF_INLINE_ACROSS void reef_trail_turn_to(struct reef_trail_writer *writer,
                                           const struct reef_location_reader *reader)
{
    writer->thread = &writer->trails[reader->place];
    if (G_UNLIKELY(!writer->thread->has_begun))
        begin_thread(writer, writer->thread, reader);
}

REEF_INLINE_ACROSS void reef_trail_see_region(struct reef_trail_writer *writer,
                                              const struct reef_location_reader *reader,
                                              const struct reef_event *event, bool enters)
{
    struct reef_trail *trail = writer->thread;
    uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
    // The innermost before the event.
    const struct reef_open_region *inner = !enters             ? reader->left
                                           : reader->depth > 1 ? &reader->stack[reader->depth - 2]
                                                               : NULL;
    if (inner && writer->habits[inner->region] & REEF_IS_CALL)
        add_call(writer, trail, reader, inner, !enters, event->time);
    else
        add_code(writer, trail, inner ? inner->region : REEF_NONE, region, enters ? event->site : REEF_NONE,
                 event->time);
    if (G_UNLIKELY(writer->has_named_regions)) {
        note_changes(trail, writer->changes[region], enters);
        note_naming(writer, trail);
        reef_trail_see_step(writer, event);
    }
    if (G_UNLIKELY(writer->habits[region] & (enters ? REEF_ENDS_MPI : REEF_STARTS_MPI)))
        *(enters ? &writer->own.work.end_ns : &writer->own.work.begin_ns) = event->time;
    if (enters && event->family == REEF_FAMILY_CUDA_CALL &&
        reader->regions[region].launching != REEF_LAUNCHES_NOTHING)
        note_launch(writer, trail, event, reader->regions[region].launching);
}

static void note_size(struct reef_trail *trail, bool is_large)
{
    trail->open.traits |= is_large ? REEF_TRAIT_LARGE : 0;
}

static void note_send(struct reef_trail *trail, const struct reef_event *send)
{
    enum { BRIEF_NS = 50000 };
    uint32_t peer = (uint32_t)send->field[REEF_MESSAGE_PEER];
    uint64_t outside_ns = trail->log.last_ns - trail->library_ns;
    struct reef_last_send *last = &trail->last_sends[peer % REEF_RECENT_PEERS];
    trail->repeats += last->peer_plus_one == peer + 1 && outside_ns - last->outside_ns <= BRIEF_NS;
    *last = (struct reef_last_send){peer + 1, outside_ns};
    trail->messages++;
    trail->bytes += send->field[REEF_MESSAGE_BYTES];
    trail->sent_large = send->field[REEF_MESSAGE_BYTES] >= REEF_SMALL_MESSAGE;
}

REEF_INLINE_ACROSS void reef_trail_see_other(struct reef_trail_writer *writer, const struct reef_event *event)
{
    struct reef_trail *trail = writer->thread;
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        note_send(trail, event);
        G_GNUC_FALLTHROUGH;
    case REEF_MPI_ISEND_COMPLETE:
        note_size(trail, trail->sent_large);
        break;
    case REEF_MPI_RECV:
    case REEF_MPI_IRECV:
        note_size(trail, event->field[REEF_MESSAGE_BYTES] >= REEF_SMALL_MESSAGE);
        break;
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_REQUEST:
    case REEF_COLLECTIVE_COMPLETE:
    case REEF_RMA_COLLECTIVE_END:
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
    case REEF_RMA_ATOMIC:
        trail->open.traits |= REEF_TRAIT_COLLECTIVE;
        break;
    case REEF_THREAD_END:
        reef_trail_end_thread(writer, trail, event->time);
        break;
    default:
        break;
    }
}

void reef_trail_end_thread(struct reef_trail_writer *writer, struct reef_trail *trail, uint64_t end_ns)
{
    add_code(writer, trail, REEF_NONE, REEF_NONE, REEF_NONE, end_ns);
    g_clear_pointer(&trail->glimpses, reef_glimpses_free);
    reef_glimpses_next(NULL, &trail->glimpse);
    note_naming(writer, trail);
    reef_log_close(writer->story->spill, &trail->log);
    reef_log_close(writer->story->spill, &trail->milestones);
}
