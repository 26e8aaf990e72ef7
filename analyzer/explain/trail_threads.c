// A thread's trail: its calls as they were recorded, and between them the code that the samples found.
#include "analyzer/explain/trail_pen.h"
#include "archive/keyed.h"

// A busy thread on a crowded node can go this long without a sample.
enum { LONGEST_PREEMPTION_NS = 30000000 };

struct usual_code {
    struct reef_key key; // the region around the code, and the region and site of the event that ends it
    const struct reef_function *function;
    uint32_t changes;
};

static uint64_t period_of(const struct reef_trail_writer *writer)
{
    const struct reef_sampling *sampling = writer->process->sampling;
    return sampling && sampling->rate ? 1000000000 / sampling->rate : 0;
}

static void add_function(struct reef_trail_writer *writer, struct reef_trail *trail, uint32_t region,
                         const struct reef_function *function, uint32_t changes, uint64_t end_ns)
{
    struct reef_activity_key key = {function, region, REEF_NONE, REEF_ACTIVITY_CODE,
                                    .changes = trail->changes | changes};
    reef_trail_extend(writer, trail, &key, end_ns);
}

// A sample names the code back to the one before. Most stretches are too short to hold one: they take the
// name that was last seen before the same call.
REEF_APART void add_sampled_code(struct reef_trail_writer *writer, struct reef_trail *trail,
                                 struct reef_key place, uint64_t end_ns)
{
    uint32_t region = place.part[0];
    struct reef_activity_key nameless = {NULL, region, place.part[2], REEF_ACTIVITY_OFF_CPU,
                                         .changes = trail->changes};
    struct usual_code *usual = trail->glimpses ? reef_keyed_find(writer->usual_code, place) : NULL;
    const struct reef_function *before = NULL;
    for (struct reef_glimpse *seen = &trail->glimpse; seen->time_ns <= end_ns;
         reef_glimpses_next(trail->glimpses, seen)) {
        // The same function on both sides of a pause is more likely to have lost its core than to have slept.
        uint64_t patience_ns = (seen->function == before ? 4 : 1) * (uint64_t)LONGEST_PREEMPTION_NS;
        before = seen->function;
        if (seen->time_ns > trail->log.last_ns + seen->weight_ns + patience_ns)
            reef_trail_extend(writer, trail, &nameless, seen->time_ns - seen->weight_ns);
        add_function(writer, trail, region, seen->function, seen->changes, seen->time_ns);
        usual = usual ? usual : reef_keyed_ensure(writer->usual_code, place, sizeof *usual);
        *usual = (struct usual_code){place, seen->function, seen->changes};
    }
    if (end_ns <= trail->log.last_ns)
        return;
    // Samples can come late, but the next one tells for how long the thread was off the CPU at most.
    uint64_t resting_ns = MIN(end_ns - trail->log.last_ns, trail->glimpse.resting_ns);
    bool rests = trail->period_ns && resting_ns > 2 * trail->period_ns + (usual ? LONGEST_PREEMPTION_NS : 0);
    nameless.kind = rests ? REEF_ACTIVITY_OFF_CPU : REEF_ACTIVITY_CODE;
    if (usual && !rests)
        add_function(writer, trail, region, usual->function, usual->changes, end_ns);
    else
        reef_trail_extend(writer, trail, &nameless, end_ns);
}

REEF_INLINE void add_code(struct reef_trail_writer *writer, struct reef_trail *trail, uint32_t region,
                          uint32_t next, uint32_t site, uint64_t end_ns)
{
    if (trail->glimpses || trail->period_ns)
        add_sampled_code(writer, trail, REEF_KEY(region, next, site), end_ns);
    else if (end_ns > trail->log.last_ns)
        reef_trail_extend(
            writer, trail,
            &(struct reef_activity_key){NULL, region, site, REEF_ACTIVITY_CODE, .changes = trail->changes},
            end_ns);
}

// Between collapsed polls the caller runs, and may well compute.
static void add_call(struct reef_trail_writer *writer, struct reef_trail *trail,
                     const struct reef_open_region *call, uint32_t polling_region, bool ends, uint64_t end_ns)
{
    struct reef_activity_key key = {
        NULL, call->region, call->site, REEF_ACTIVITY_CALL, trail->open.traits, .changes = trail->changes};
    bool polls = writer->story->habits[call->region] & REEF_POLLS;
    enum reef_family family = reef_region_at(writer->story->trace, call->region)->family;
    if (family == REEF_FAMILY_MPI || family == REEF_FAMILY_CUDA_CALL)
        trail->library_ns += end_ns - MIN(trail->log.last_ns, end_ns);
    for (struct reef_glimpse *seen = &trail->glimpse; seen->time_ns <= end_ns;
         reef_glimpses_next(trail->glimpses, seen)) {
        if (polls && !seen->computes)
            reef_trail_extend(writer, trail, &key, seen->time_ns);
        if (!polls || !seen->computes)
            continue;
        if (seen->resting_ns > LONGEST_PREEMPTION_NS)
            reef_trail_extend(writer, trail, &key, seen->time_ns - MIN(seen->weight_ns, seen->time_ns));
        add_function(writer, trail, polling_region, seen->function, seen->changes, seen->time_ns);
    }
    struct reef_activity_totals *totals = reef_trail_extend(writer, trail, &key, end_ns);
    if (!ends)
        return;
    totals->count++;
    totals->messages += trail->messages;
    totals->repeats += trail->repeats;
    totals->bytes += trail->bytes;
    trail->messages = trail->repeats = trail->bytes = trail->open.traits = 0;
}

static uint32_t region_around_polls(const struct reef_trail_writer *writer,
                                    const struct reef_location_reader *reader, uint32_t depth)
{
    while (depth > 0 && writer->story->habits[reader->stack[depth - 1].region] & REEF_POLLS)
        depth--;
    return depth > 0 ? reader->stack[depth - 1].region : REEF_NONE;
}

static void note_changes(struct reef_trail *trail, uint32_t changes, bool enters)
{
    for (; changes; changes &= changes - 1) {
        unsigned bit = (unsigned)__builtin_ctz(changes);
        trail->change_depths[bit] += enters ? 1 : -1U;
        trail->changes = (trail->changes & ~(1U << bit)) | (uint32_t)(trail->change_depths[bit] > 0) << bit;
    }
}

static void note_call(struct reef_trail_writer *writer, const struct reef_trail *trail,
                      const struct reef_event *event, uint32_t region)
{
    uint16_t habits = writer->story->habits[region];
    enum reef_launching launching = reef_region_at(writer->story->trace, region)->launching;
    if (event->type == REEF_LEAVE && habits & REEF_STARTS_MPI)
        writer->own.work.begin_ns = event->time;
    if (event->type == REEF_ENTER && habits & REEF_ENDS_MPI)
        writer->own.work.end_ns = event->time;
    if (event->type == REEF_ENTER && launching != REEF_LAUNCHES_NOTHING)
        reef_launches_add(&writer->launches,
                          &(struct reef_launch){.correlation = (uint32_t)reef_event_attribute(
                                                    event, REEF_ATTRIBUTE_CORRELATION, 0),
                                                .site = event->site,
                                                .left_ns = UINT64_MAX,
                                                .changes = trail->changes & ~writer->changes[region],
                                                .lasts = launching == REEF_LAUNCHES_GRAPH});
}

REEF_APART void see_region(struct reef_trail_writer *writer, struct reef_trail *trail,
                           const struct reef_location_reader *reader, const struct reef_event *event)
{
    uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
    bool enters = event->type == REEF_ENTER;
    uint32_t depth = enters ? reader->depth - 1 : reader->depth + 1; // before the event
    const struct reef_open_region *inner = depth > 0 ? &reader->stack[depth - 1] : NULL;
    if (inner && writer->story->habits[inner->region] & REEF_IS_CALL)
        add_call(writer, trail, inner, region_around_polls(writer, reader, depth), !enters, event->time);
    else
        add_code(writer, trail, inner ? inner->region : REEF_NONE, region, enters ? event->site : REEF_NONE,
                 event->time);
    note_changes(trail, writer->changes[region], enters);
    note_call(writer, trail, event, region);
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

REEF_INLINE void see_event(struct reef_trail_writer *writer, struct reef_trail *trail,
                           const struct reef_location_reader *reader, const struct reef_event *event)
{
    switch (event->type) {
    case REEF_ENTER:
    case REEF_LEAVE:
        see_region(writer, trail, reader, event);
        break;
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

REEF_APART void see_first_event(struct reef_trail_writer *writer, struct reef_trail *trail,
                                const struct reef_location_reader *reader, const struct reef_event *event)
{
    trail->has_begun = true;
    trail->period_ns = period_of(writer);
    trail->glimpses = reef_glimpses_new(writer->story, writer->reading, reader->id);
    reef_glimpses_next(trail->glimpses, &trail->glimpse);
    see_event(writer, trail, reader, event);
}

void reef_trail_see_thread(struct reef_trail_writer *writer, struct reef_trail *trail,
                           const struct reef_location_reader *reader, const struct reef_event *event)
{
    if (G_LIKELY(trail->has_begun))
        see_event(writer, trail, reader, event);
    else
        see_first_event(writer, trail, reader, event);
}

void reef_trail_end_thread(struct reef_trail_writer *writer, struct reef_trail *trail, uint64_t end_ns)
{
    add_code(writer, trail, REEF_NONE, REEF_NONE, REEF_NONE, end_ns);
    g_clear_pointer(&trail->glimpses, reef_glimpses_free);
    reef_glimpses_next(NULL, &trail->glimpse);
    reef_log_close(writer->story->spill, &trail->log);
}
