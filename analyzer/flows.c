// The table `flows`: the bytes that moved, by the way they went and the memory at either end.
#include "analyzer/summary.h"

#include <otf2/OTF2_Events.h>

enum via { COPY, MESSAGE, COLLECTIVE, RMA, IO, VIAS };
static const char *const via_names[VIAS] = {"copy", "mpi", "collective", "rma", "io"};

enum memory { HOST, PINNED, DEVICE, MANAGED, A_FILE, MEMORIES };
static const char *const memory_names[MEMORIES] = {"host", "pinned", "device", "managed", "file"};

struct flow {
    uint64_t count;
    uint64_t bytes;
    uint64_t total_ns;
    struct reef_spread spread;
};

// A transfer that has begun, by its way, its scope and its id there.
struct transfer {
    struct reef_key key;
    struct flow *flow;
    uint64_t start_ns;
};

struct flows {
    const struct reef_trace *trace;
    struct flow flows[VIAS][MEMORIES][MEMORIES];
    GHashTable *under_way;
};
enum { FLOW_COUNT = VIAS * MEMORIES * MEMORIES };

static void *create(const struct reef_trace *trace)
{
    struct flows *state = g_new0(struct flows, 1);
    state->trace = trace;
    state->under_way = reef_keyed_new(g_free);
    return state;
}

static void destroy(void *data)
{
    g_hash_table_unref(((struct flows *)data)->under_way);
    g_free(data);
}

static struct flow *flow_at(struct flows *state, size_t index)
{
    return &state->flows[index / MEMORIES / MEMORIES][index / MEMORIES % MEMORIES][index % MEMORIES];
}

static enum memory memory_of(const struct flows *state, const struct reef_event *event,
                             enum reef_attribute_id end)
{
    uint64_t string = reef_event_attribute(event, end, REEF_NONE);
    for (enum memory memory = HOST; memory < A_FILE && string != REEF_NONE; memory++)
        if (strcmp(reef_string_at(state->trace, string), memory_names[memory]) == 0)
            return memory;
    return HOST;
}

static struct flow *count(struct flow *flow, uint64_t bytes)
{
    flow->count++;
    flow->bytes += bytes;
    return flow;
}

// One-sided operations that share an id finish together, and their time counts once.
static void begin(struct flows *state, struct reef_key key, struct flow *flow, uint64_t time)
{
    struct transfer *transfer = reef_keyed_ensure(state->under_way, key, sizeof *transfer);
    if (!transfer->flow || key.part[0] != RMA)
        *transfer = (struct transfer){key, flow, time};
}

static struct flow *end(struct flows *state, struct reef_key key, uint64_t time)
{
    const struct transfer *transfer = reef_keyed_find(state->under_way, key);
    if (!transfer)
        return NULL;
    struct flow *flow = transfer->flow;
    flow->total_ns += time - transfer->start_ns;
    g_hash_table_remove(state->under_way, &key);
    return flow;
}

static bool moves_data(uint64_t operation)
{
    return operation != OTF2_COLLECTIVE_OP_BARRIER && operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

static void see_collective(struct flows *state, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    struct flow *flow = &state->flows[COLLECTIVE][HOST][HOST];
    if (event->type == REEF_COLLECTIVE_REQUEST) {
        if (moves_data(reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, OTF2_COLLECTIVE_OP_BARRIER)))
            begin(state, REEF_KEY(COLLECTIVE, 0, REEF_WIDE(event->field[REEF_REQUEST_FIELD])), flow,
                  event->time);
        return;
    }
    if (event->made_up || !moves_data(event->field[REEF_COLLECTIVE_OPERATION]))
        return;
    count(flow, event->field[REEF_COLLECTIVE_SENT]);
    if (event->type == REEF_COLLECTIVE_COMPLETE)
        end(state, REEF_KEY(COLLECTIVE, 0, REEF_WIDE(event->field[REEF_COLLECTIVE_REQUEST_ID])), event->time);
    else if (reader->depth > 0)
        flow->total_ns += event->time - reader->stack[reader->depth - 1].entered_ns;
}

static struct reef_key access_key(const struct reef_location_reader *reader, const struct reef_event *event,
                                  uint64_t id)
{
    return reader->location->is_gpu ? REEF_KEY(COPY, reader->location->local_id)
                                    : REEF_KEY(RMA, (uint32_t)event->field[REEF_WINDOW_FIELD], REEF_WIDE(id));
}

static void see_access(struct flows *state, const struct reef_location_reader *reader,
                       const struct reef_event *event)
{
    enum { ATOMIC_SENT = 3, ATOMIC_RECEIVED, ATOMIC_ID };
    struct flow *flow = &state->flows[reader->location->is_gpu ? COPY : RMA][memory_of(
        state, event, REEF_ATTRIBUTE_FROM_MEMORY)][memory_of(state, event, REEF_ATTRIBUTE_TO_MEMORY)];
    bool is_atomic = event->type == REEF_RMA_ATOMIC;
    count(flow, is_atomic ? event->field[ATOMIC_SENT] + event->field[ATOMIC_RECEIVED]
                          : event->field[REEF_TRANSFER_BYTES]);
    begin(state, access_key(reader, event, event->field[is_atomic ? ATOMIC_ID : REEF_TRANSFER_ID]), flow,
          event->time);
}

static void see_file(struct flows *state, const struct reef_event *event)
{
    enum { BEGIN_MODE = 1, BEGIN_ID = 4, COMPLETE_BYTES = 1, COMPLETE_ID = 2 };
    uint32_t file = (uint32_t)event->field[REEF_HANDLE_FIELD];
    if (event->type == REEF_IO_OPERATION_BEGIN) {
        bool reads = event->field[BEGIN_MODE] == OTF2_IO_OPERATION_MODE_READ;
        begin(state, REEF_KEY(IO, file, REEF_WIDE(event->field[BEGIN_ID])),
              reads ? &state->flows[IO][A_FILE][HOST] : &state->flows[IO][HOST][A_FILE], event->time);
        return;
    }
    struct flow *flow = end(state, REEF_KEY(IO, file, REEF_WIDE(event->field[COMPLETE_ID])), event->time);
    if (flow)
        count(flow, event->field[COMPLETE_BYTES]);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    enum { COMPLETED_ID = 1 };
    struct flows *state = data;
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        count(&state->flows[MESSAGE][HOST][HOST], event->field[REEF_MESSAGE_BYTES]);
        break;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
    case REEF_RMA_ATOMIC:
        see_access(state, reader, event);
        break;
    case REEF_RMA_COMPLETE_BLOCKING:
    case REEF_RMA_COMPLETE_NON_BLOCKING:
        end(state, access_key(reader, event, event->field[COMPLETED_ID]), event->time);
        break;
    case REEF_IO_OPERATION_BEGIN:
    case REEF_IO_OPERATION_COMPLETE:
        see_file(state, event);
        break;
    default:
        see_collective(state, reader, event);
        break;
    }
}

static void merge(void *total_data, void *data, uint32_t process)
{
    struct flows *state = data;
    for (size_t i = 0; i < FLOW_COUNT; i++) {
        struct flow *total = flow_at(total_data, i);
        struct flow *flow = flow_at(state, i);
        total->count += flow->count;
        total->bytes += flow->bytes;
        total->total_ns += flow->total_ns;
        if (flow->count > 0)
            reef_spread_add(&total->spread, state->trace, process, flow->bytes);
        *flow = (struct flow){0};
    }
    g_hash_table_remove_all(state->under_way);
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"via", REEF_COLUMN_WORD, "via"},       {"from", REEF_COLUMN_WORD, "from"},
        {"to", REEF_COLUMN_WORD, "to"},         {"count", REEF_COLUMN_COUNT, "count"},
        {"bytes", REEF_COLUMN_BYTES, "bytes"},  REEF_SPREAD_COLUMNS("bytes", REEF_COLUMN_BYTES),
        {"total_ns", REEF_COLUMN_TIME, "time"},
    };
    struct flows *state = data;
    struct reef_table *table = reef_report_add(findings->report, "flows", columns, G_N_ELEMENTS(columns));
    state->flows[MESSAGE][HOST][HOST].total_ns = findings->pairing.message_ns;
    for (size_t i = 0; i < FLOW_COUNT; i++) {
        struct flow *flow = flow_at(state, i);
        if (flow->count == 0)
            continue;
        reef_spread_finish(&flow->spread, state->trace);
        REEF_ADD_ROW(table, REEF_T(via_names[i / MEMORIES / MEMORIES]),
                     REEF_T(memory_names[i / MEMORIES % MEMORIES]), REEF_T(memory_names[i % MEMORIES]),
                     REEF_N(flow->count), REEF_N(flow->bytes), REEF_SPREAD_CELLS(flow->spread),
                     REEF_N(flow->total_ns));
    }
    reef_table_sort(table, "bytes");
}

const struct reef_summary reef_flows_summary = {
    .records =
        (const uint8_t[]){REEF_MPI_SEND, REEF_MPI_ISEND, REEF_MPI_COLLECTIVE_END, REEF_COLLECTIVE_REQUEST,
                          REEF_COLLECTIVE_COMPLETE, REEF_RMA_PUT, REEF_RMA_GET, REEF_RMA_ATOMIC,
                          REEF_RMA_COMPLETE_BLOCKING, REEF_RMA_COMPLETE_NON_BLOCKING, REEF_IO_OPERATION_BEGIN,
                          REEF_IO_OPERATION_COMPLETE, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .merge = merge,
    .report = report,
};
