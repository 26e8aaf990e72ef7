// The transfers that one process knows all about. Messages come from the pairing, and NCCL's from nccl.c.
#include "analyzer/summary.h"

#include <otf2/OTF2_Events.h>

// A transfer that has begun, by its way, its scope and its id there.
struct under_way {
    struct reef_key key;
    struct reef_transfer transfer;
    uint64_t start_ns;
};

struct flows {
    struct reef_flow_tally *tally;
    GHashTable *under_way;
};

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    struct flows *state = g_new(struct flows, 1);
    *state = (struct flows){reef_flow_tally_new(), reef_keyed_new(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct flows *state = data;
    reef_flow_tally_free(state->tally);
    g_hash_table_unref(state->under_way);
    g_free(state);
}

static void begin(struct flows *state, struct reef_key key, struct reef_transfer transfer, uint64_t time)
{
    *(struct under_way *)reef_keyed_ensure(state->under_way, key, sizeof(struct under_way)) =
        (struct under_way){key, transfer, time};
}

// False if it never began.
static bool end(struct flows *state, struct reef_key key, struct under_way *begun)
{
    const struct under_way *found = reef_keyed_find(state->under_way, key);
    if (!found)
        return false;
    *begun = *found;
    g_hash_table_remove(state->under_way, &key);
    return true;
}

static bool moves_data(uint64_t operation)
{
    return operation != OTF2_COLLECTIVE_OP_BARRIER && operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

static void see_collective(struct flows *state, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    if (event->type == REEF_COLLECTIVE_REQUEST) {
        if (moves_data(reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, OTF2_COLLECTIVE_OP_BARRIER)))
            begin(state, REEF_KEY(REEF_VIA_COLLECTIVE, 0, REEF_WIDE(event->field[REEF_REQUEST_FIELD])),
                  (struct reef_transfer){0}, event->time);
        return;
    }
    if (event->made_up || !moves_data(event->field[REEF_COLLECTIVE_OPERATION]))
        return;
    struct under_way begun = {.start_ns = event->time};
    if (event->type == REEF_COLLECTIVE_COMPLETE)
        end(state, REEF_KEY(REEF_VIA_COLLECTIVE, 0, REEF_WIDE(event->field[REEF_COLLECTIVE_REQUEST_ID])),
            &begun);
    else if (reader->depth > 0)
        begun.start_ns = reader->stack[reader->depth - 1].entered_ns;
    struct reef_transfer transfer =
        reef_collective_transfer_of(reader, event, REEF_VIA_COLLECTIVE, event->field[REEF_COLLECTIVE_SENT]);
    reef_flow_tally_add(state->tally, &transfer, event->time - begun.start_ns);
}

static struct reef_key access_key(const struct reef_event *event, uint64_t id)
{
    return REEF_KEY(REEF_VIA_RMA, (uint32_t)event->field[REEF_WINDOW_FIELD], REEF_WIDE(id));
}

// One-sided operations that share an id finish together, and their time counts once.
static void see_access(struct flows *state, const struct reef_location_reader *reader,
                       const struct reef_event *event)
{
    enum { ATOMIC_SENT = 3, ATOMIC_RECEIVED, ATOMIC_ID };
    enum reef_comm_kind kind = reef_comm_of_window(reader->trace, event->field[REEF_WINDOW_FIELD])->kind;
    if (reader->location->is_gpu || kind == REEF_COMM_NCCL)
        return;
    bool is_atomic = event->type == REEF_RMA_ATOMIC;
    // Score-P may record a copy on the thread that waits for it.
    struct reef_transfer transfer =
        reef_transfer_of(reader, event, kind == REEF_COMM_GPU ? REEF_VIA_COPY : REEF_VIA_RMA,
                         is_atomic ? event->field[ATOMIC_SENT] + event->field[ATOMIC_RECEIVED]
                                   : event->field[REEF_TRANSFER_BYTES]);
    struct reef_key key = access_key(event, event->field[is_atomic ? ATOMIC_ID : REEF_TRANSFER_ID]);
    reef_flow_tally_add(state->tally, &transfer, 0);
    if (!reef_keyed_find(state->under_way, key))
        begin(state, key, transfer, event->time);
}

static void see_file(struct flows *state, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    enum { BEGIN_MODE = 1, BEGIN_ID = 4, COMPLETE_BYTES = 1, COMPLETE_ID = 2 };
    uint32_t file = (uint32_t)event->field[REEF_HANDLE_FIELD];
    struct under_way begun;
    if (event->type == REEF_IO_OPERATION_BEGIN) {
        struct reef_transfer transfer = reef_transfer_of(reader, event, REEF_VIA_IO, 0);
        *(event->field[BEGIN_MODE] == OTF2_IO_OPERATION_MODE_READ ? &transfer.from : &transfer.to) =
            REEF_FILE;
        begin(state, REEF_KEY(REEF_VIA_IO, file, REEF_WIDE(event->field[BEGIN_ID])), transfer, event->time);
    } else if (end(state, REEF_KEY(REEF_VIA_IO, file, REEF_WIDE(event->field[COMPLETE_ID])), &begun)) {
        begun.transfer.bytes = event->field[COMPLETE_BYTES];
        begun.transfer.count = reef_event_attribute(event, REEF_ATTRIBUTE_PARTS, 1);
        reef_flow_tally_add(state->tally, &begun.transfer, event->time - begun.start_ns);
    }
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    enum { COMPLETED_ID = 1 };
    struct flows *state = data;
    struct under_way begun;
    switch (event->type) {
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
    case REEF_RMA_ATOMIC:
        see_access(state, reader, event);
        break;
    case REEF_RMA_COMPLETE_BLOCKING:
    case REEF_RMA_COMPLETE_NON_BLOCKING:
        if (!reader->location->is_gpu && end(state, access_key(event, event->field[COMPLETED_ID]), &begun))
            reef_flow_tally_add_time(state->tally, &begun.transfer, event->time - begun.start_ns);
        break;
    case REEF_IO_OPERATION_BEGIN:
    case REEF_IO_OPERATION_COMPLETE:
        see_file(state, reader, event);
        break;
    default:
        see_collective(state, reader, event);
        break;
    }
}

// The copies that MPI or NCCL make belong to their messages.
static void see_span(void *data, const struct reef_location_reader *reader, const struct reef_span *span)
{
    if (reef_is_part_of_message(span))
        return;
    struct reef_transfer transfer = reef_transfer_of(
        reader, &span->first, span->kind == REEF_SPAN_COPY ? REEF_VIA_COPY : REEF_VIA_MIGRATION,
        span->first.field[REEF_TRANSFER_BYTES]);
    reef_flow_tally_add(((struct flows *)data)->tally, &transfer, span->length_ns);
}

static void finish(void *data)
{
    struct flows *state = data;
    reef_flow_tally_settle(state->tally);
    g_hash_table_remove_all(state->under_way);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_flow_tally_carry(carrier, ((struct flows *)data)->tally);
}

static void merge(void *total, void *data, uint32_t process)
{
    (void)process;
    reef_flow_tally_merge(((struct flows *)total)->tally, ((struct flows *)data)->tally);
}

static void reset(void *data)
{
    reef_flow_tally_reset(((struct flows *)data)->tally);
}

static void report(void *data, struct reef_findings *findings)
{
    reef_flow_tally_merge(findings->flows, ((struct flows *)data)->tally);
}

const struct reef_summary reef_flows_summary = {
    .needed_for = REEF_NEED_FLOWS,
    .records = (const uint8_t[]){REEF_MPI_COLLECTIVE_END, REEF_COLLECTIVE_REQUEST, REEF_COLLECTIVE_COMPLETE,
                                 REEF_RMA_PUT, REEF_RMA_GET, REEF_RMA_ATOMIC, REEF_RMA_COMPLETE_BLOCKING,
                                 REEF_RMA_COMPLETE_NON_BLOCKING, REEF_IO_OPERATION_BEGIN,
                                 REEF_IO_OPERATION_COMPLETE, 0},
    .span_kinds = 1 << REEF_SPAN_COPY | 1 << REEF_SPAN_MIGRATION,
    .create = create,
    .destroy = destroy,
    .see = see,
    .see_span = see_span,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
