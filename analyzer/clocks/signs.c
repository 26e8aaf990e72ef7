#include "analyzer/clocks/signs.h"

#include "archive/location_skim.h"
#include "archive/plain/plain.h"

#include <otf2/OTF2_Events.h>

// Its process; REEF_NONE unless that is on another node.
REEF_APART uint32_t peer_abroad(const struct reef_sign_reader *signs, uint32_t comm, uint64_t peer)
{
    const struct reef_trace *trace = signs->trace;
    uint32_t index =
        reef_process_index(trace, reef_comm_peer(reef_comm_at(trace, comm), signs->process->rank, peer));
    if (index == REEF_NONE)
        return REEF_NONE;
    const struct reef_process *partner = reef_process_at(trace, index);
    bool counts = partner->node != signs->process->node && reef_counts_messages(partner) &&
                  reef_counts_messages(signs->process);
    return counts ? index : REEF_NONE;
}

REEF_INLINE uint32_t recall_peer(struct reef_sign_reader *signs, uint32_t comm, uint32_t peer)
{
    struct reef_recent_peer *recent;
    if (!reef_recall_peer(&signs->peers, comm, peer, &recent))
        recent->number = peer_abroad(signs, comm, peer);
    return recent->number;
}

static bool is_countable(const struct reef_sign_reader *signs, uint64_t id)
{
    const struct reef_comm *comm = id == REEF_NONE ? NULL : reef_comm_at(signs->trace, id);
    return comm && comm->group && comm->group->size > 1 && !comm->remote &&
           reef_counts_collectives(signs->process);
}

// Only what MPI cannot avoid counts. An operation on no data, or on data that varies by rank, may return
// early.
static enum reef_duty duty_in(const struct reef_sign_reader *signs, const uint64_t *field)
{
    const struct reef_comm *comm = reef_comm_at(signs->trace, field[REEF_COLLECTIVE_COMM]);
    bool is_root = reef_group_member(comm->group, field[REEF_COLLECTIVE_ROOT]) == signs->process->rank;
    enum reef_duty gives = field[REEF_COLLECTIVE_SENT] > 0 ? REEF_DUTY_GIVES : 0;
    enum reef_duty takes = field[REEF_COLLECTIVE_RECEIVED] > 0 ? REEF_DUTY_TAKES : 0;
    switch (field[REEF_COLLECTIVE_OPERATION]) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return REEF_DUTY_MEETS;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return gives && takes ? REEF_DUTY_MEETS : 0;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return is_root ? gives : takes;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return is_root ? takes : gives;
    default:
        return 0;
    }
}

static const struct reef_open_region *mpi_call_around(const struct reef_location_reader *reader)
{
    const struct reef_open_region *call = reader->depth > 0 ? &reader->stack[reader->depth - 1] : NULL;
    return call && call->family == REEF_FAMILY_MPI ? call : NULL;
}

// Only its call's name tells a collective among neighbours from one among all. Persistent ones may be either,
// and may be started in any order.
static bool is_ordinary_collective(const struct reef_sign_reader *signs)
{
    const struct reef_open_region *call = mpi_call_around(signs->reader);
    const char *name = call ? reef_region_at(signs->trace, call->region)->name : NULL;
    return name && !strstr(name, "eighbor_") && !g_str_has_prefix(name, "MPI_Start");
}

REEF_APART bool sign_of_collective(const struct reef_sign_reader *signs, const struct reef_event *event,
                                   struct reef_sign *sign)
{
    if (!is_countable(signs, event->field[REEF_COLLECTIVE_COMM]))
        return false;
    const struct reef_open_region *call = mpi_call_around(signs->reader);
    bool blocks = event->type == REEF_MPI_COLLECTIVE_END;
    sign->kind = blocks ? REEF_SIGN_COLLECTIVE : REEF_SIGN_COLLECTIVE_COMPLETE;
    sign->comm = (uint32_t)event->field[REEF_COLLECTIVE_COMM];
    sign->duty = !event->made_up && is_ordinary_collective(signs) ? duty_in(signs, event->field) : 0;
    if (blocks)
        sign->since_ns = call ? call->entered_ns : event->time;
    else
        sign->request = event->field[REEF_COLLECTIVE_REQUEST_ID];
    return true;
}

// Whether its call waited for it, as far as is known yet.
REEF_INLINE bool note_receive(struct reef_sign_reader *signs, const struct reef_event *event)
{
    const struct reef_open_region *call = mpi_call_around(signs->reader);
    uint64_t since_ns = call ? call->entered_ns : event->time;
    bool is_first = since_ns != signs->last_receiving_ns;
    signs->last_receiving_ns = since_ns;
    return is_first && event->time - since_ns >= REEF_CLEAR_WAIT_NS;
}

static bool receives(const struct reef_event *event)
{
    return event->type == REEF_MPI_RECV || event->type == REEF_MPI_IRECV;
}

REEF_INLINE bool sign_of_message(struct reef_sign_reader *signs, const struct reef_event *event,
                                 struct reef_sign *sign)
{
    bool was_awaited = receives(event) && note_receive(signs, event);
    uint32_t comm = (uint32_t)event->field[REEF_MESSAGE_COMM];
    uint32_t peer = recall_peer(signs, comm, (uint32_t)event->field[REEF_MESSAGE_PEER]);
    if (peer == REEF_NONE)
        return false;
    *sign = (struct reef_sign){.kind = receives(event) ? REEF_SIGN_RECEIVE : REEF_SIGN_SEND,
                               .was_awaited = was_awaited,
                               .comm = comm,
                               .peer = peer,
                               .tag = (uint32_t)event->field[REEF_MESSAGE_TAG],
                               .time_ns = event->time};
    return true;
}

REEF_INLINE bool sign_of_event(struct reef_sign_reader *signs, const struct reef_event *event,
                               struct reef_sign *sign)
{
    const uint64_t *field = event->field;
    *sign = (struct reef_sign){.time_ns = event->time};
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
    case REEF_MPI_RECV:
    case REEF_MPI_IRECV:
        return sign_of_message(signs, event, sign);
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        return sign_of_collective(signs, event, sign);
    case REEF_COLLECTIVE_REQUEST:
        sign->kind = REEF_SIGN_COLLECTIVE_REQUEST;
        sign->comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
        sign->request = field[REEF_REQUEST_FIELD];
        return is_countable(signs, sign->comm) && is_ordinary_collective(signs);
    default:
        return false;
    }
}

// Each entry gives two signs.
static const struct reef_unrecorded_messages *next_unrecorded(const struct reef_sign_reader *signs)
{
    const GArray *all = signs->process->unrecorded;
    guint index = signs->unrecorded_signs / 2;
    return all && index < all->len ? &g_array_index(all, struct reef_unrecorded_messages, index) : NULL;
}

REEF_APART bool sign_of_unrecorded(struct reef_sign_reader *signs,
                                   const struct reef_unrecorded_messages *passed, struct reef_sign *sign)
{
    bool sends = signs->unrecorded_signs++ % 2 == 0;
    *sign = (struct reef_sign){.kind = sends ? REEF_SIGN_UNRECORDED_SENDS : REEF_SIGN_UNRECORDED_RECEIVES,
                               .comm = passed->comm,
                               .peer = peer_abroad(signs, passed->comm, passed->peer),
                               .tag = passed->tag,
                               .time_ns = passed->before_ns,
                               .count = sends ? passed->sent : passed->received};
    return sign->count > 0 && sign->peer != REEF_NONE;
}

static struct reef_timeline *timeline_of_threads(struct reef_sign_reader *signs, struct reef_reading *reading)
{
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < signs->process->location_count; i++) {
        uint32_t location = signs->process->first_location + i;
        if (reef_location_at(signs->trace, location)->kind == REEF_LOCATION_THREAD)
            g_array_append_val(threads, location);
    }
    return reef_timeline_of(reading, threads, &signs->counted_elsewhere);
}

// An export of ours no longer says how many messages passed during a pause.
static bool follows_gap(const struct reef_sign_reader *signs, const struct reef_event *event)
{
    const struct reef_plain *plain = signs->trace->plain;
    return signs->reader->gaps > 0 || (event->type == REEF_MEASUREMENT_ON_OFF && plain && plain->is_ours);
}

// The signs of one reading.
struct batch {
    struct reef_sign_reader *signs;
    struct reef_sign *next;
    const struct reef_sign *end;
    int64_t events_left;
    struct reef_sign *awaited; // until its call ends
};

static bool is_full(const struct batch *batch)
{
    return batch->next >= batch->end || batch->events_left <= 0;
}

REEF_INLINE bool take_message(void *context, const struct reef_event *message)
{
    struct batch *batch = context;
    batch->events_left--;
    if (sign_of_message(batch->signs, message, batch->next) && batch->next++->was_awaited)
        batch->awaited = batch->next - 1;
    return !batch->awaited && !is_full(batch);
}

REEF_INLINE void skim(struct batch *batch)
{
    const struct reef_timeline *timeline = batch->signs->timeline;
    if (timeline->spent)
        reef_skim(timeline->spent, next_unrecorded(batch->signs) ? 0 : timeline->horizon_ns, take_message,
                  batch);
}

static void take_event(struct batch *batch, const struct reef_event *event)
{
    struct reef_sign_reader *signs = batch->signs;
    batch->events_left--;
    if (event->type == REEF_ENTER || event->type == REEF_LEAVE) {
        batch->awaited = NULL;
        return;
    }
    const struct reef_unrecorded_messages *passed = next_unrecorded(signs);
    signs->held = passed && passed->before_ns <= event->time ? event : NULL;
    struct reef_sign *sign = batch->next;
    bool counts = signs->held ? sign_of_unrecorded(signs, passed, sign) : sign_of_event(signs, event, sign);
    batch->next += counts;
    // Of several operations that one call completes, nothing says which it waited for.
    if (batch->awaited && (counts || receives(event))) {
        batch->awaited->was_awaited = sign->was_awaited = false;
        batch->awaited = NULL;
    } else if (counts && sign->was_awaited) {
        batch->awaited = sign;
    }
}

uint32_t reef_read_signs(struct reef_sign_reader *signs, struct reef_reading *reading, struct reef_sign *out,
                         uint32_t wanted)
{
    enum { MOST_EVENTS_PER_SIGN = 16 }; // so that the lanes keep in step
    if (!signs->timeline)
        signs->timeline = timeline_of_threads(signs, reading);
    struct batch batch = {signs, out, out + wanted, (int64_t)MOST_EVENTS_PER_SIGN * wanted, NULL};
    while (batch.awaited || !is_full(&batch)) {
        if (!batch.awaited && !signs->held)
            skim(&batch);
        if (!batch.awaited && is_full(&batch))
            break;
        const struct reef_event *event =
            signs->held ? g_steal_pointer(&signs->held) : reef_timeline_next(signs->timeline, &signs->reader);
        if (!event || follows_gap(signs, event)) {
            signs->has_ended = true;
            g_clear_pointer(&signs->timeline, reef_timeline_free);
            break;
        }
        take_event(&batch, event);
    }
    return (uint32_t)(batch.next - out);
}
