#include "analyzer/flow_tally.h"

#include "analyzer/store/shared_sort.h"
#include "analyzer/summary.h"
#include "archive/recent.h"

const char *const reef_via_names[REEF_VIAS] = {"copy", "migration", "mpi", "collective", "rma", "nccl", "io"};

// A way is a via and two kinds of memory, in one number. Keys are (process, way, device) or (way, size
// class).
struct flow {
    struct reef_key key;
    uint64_t count;
    uint64_t bytes;
    uint64_t total_ns;
};
enum { PROCESS, WAY, DEVICE };

struct way {
    struct flow flow;
    struct reef_spread spread;
};

struct reef_flow_tally {
    GHashTable *by_place;
    GArray *settled; // struct flow, by place too. There are several for each rank, and some have one key
    GHashTable *by_size;
    struct reef_recent recent_places;
    struct reef_recent recent_sizes;
};

struct reef_transfer reef_transfer_of(const struct reef_location_reader *reader,
                                      const struct reef_event *event, enum reef_via via, uint64_t bytes)
{
    uint64_t ordinal = reef_event_attribute(event, REEF_ATTRIBUTE_FROM_DEVICE,
                                            reef_event_attribute(event, REEF_ATTRIBUTE_TO_DEVICE, REEF_NONE));
    return (struct reef_transfer){
        .bytes = bytes,
        .count = reef_event_attribute(event, REEF_ATTRIBUTE_PARTS, 1),
        .process = reader->location->process,
        .device = reader->location->is_gpu ? reader->location->gpu.device
                                           : reef_map_id(&reader->process->devices, ordinal),
        .via = via,
        .from = reef_memory_of(event, REEF_ATTRIBUTE_FROM_MEMORY),
        .to = reef_memory_of(event, REEF_ATTRIBUTE_TO_MEMORY),
    };
}

struct reef_transfer reef_collective_transfer_of(const struct reef_location_reader *reader,
                                                 const struct reef_event *event, enum reef_via via,
                                                 uint64_t bytes)
{
    struct reef_transfer transfer = reef_transfer_of(reader, event, via, bytes);
    if (!reef_event_attribute(event, REEF_ATTRIBUTE_FROM_ADDRESS, 0))
        transfer.from = transfer.to;
    if (!reef_event_attribute(event, REEF_ATTRIBUTE_TO_ADDRESS, 0))
        transfer.to = transfer.from;
    return transfer;
}

struct reef_flow_tally *reef_flow_tally_new(void)
{
    struct reef_flow_tally *tally = g_new(struct reef_flow_tally, 1);
    *tally = (struct reef_flow_tally){reef_keyed_new(g_free), g_array_new(FALSE, FALSE, sizeof(struct flow)),
                                      .by_size = reef_keyed_new(g_free)};
    return tally;
}

void reef_flow_tally_free(struct reef_flow_tally *tally)
{
    g_hash_table_unref(tally->by_place);
    g_array_unref(tally->settled);
    g_hash_table_unref(tally->by_size);
    g_free(tally);
}

static inline void add_amounts(struct flow *flow, const struct flow *amounts)
{
    flow->count += amounts->count;
    flow->bytes += amounts->bytes;
    flow->total_ns += amounts->total_ns;
}

static void add_to(GHashTable *flows, struct reef_key key, const struct flow *amounts)
{
    add_amounts(reef_keyed_ensure(flows, key, sizeof(struct flow)), amounts);
}

REEF_INLINE void add(struct reef_flow_tally *tally, const struct reef_transfer *transfer,
                     const struct flow *amounts)
{
    uint32_t way = ((uint32_t)transfer->via * REEF_MEMORIES + transfer->from) * REEF_MEMORIES + transfer->to;
    uint64_t size = transfer->count > 1 ? transfer->bytes / transfer->count : transfer->bytes;
    struct reef_key place = REEF_KEY(transfer->process, way, transfer->device);
    struct reef_key size_class = REEF_KEY(way, reef_size_class(size));
    add_amounts(reef_recent_ensure(&tally->recent_places, tally->by_place, place, sizeof *amounts), amounts);
    add_amounts(reef_recent_ensure(&tally->recent_sizes, tally->by_size, size_class, sizeof *amounts),
                amounts);
}

void reef_flow_tally_add(struct reef_flow_tally *tally, const struct reef_transfer *transfer,
                         uint64_t time_ns)
{
    add(tally, transfer,
        &(struct flow){.count = transfer->count, .bytes = transfer->bytes, .total_ns = time_ns});
}

void reef_flow_tally_add_time(struct reef_flow_tally *tally, const struct reef_transfer *transfer,
                              uint64_t time_ns)
{
    add(tally, transfer, &(struct flow){.total_ns = time_ns});
}

void reef_flow_tally_add_plain(struct reef_flow_tally *tally, uint32_t process,
                               const struct reef_plain_sends *sends)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sends->by_size); i++) {
        const struct reef_like_sends *like = &sends->by_size[i];
        struct reef_transfer all = {like->bytes,  like->count, process,  REEF_NONE,
                                    REEF_VIA_MPI, REEF_HOST,   REEF_HOST};
        if (like->count > 0)
            reef_flow_tally_add(tally, &all, like->total_ns);
    }
}

void reef_flow_tally_settle(struct reef_flow_tally *tally)
{
    reef_keyed_drain(tally->by_place, tally->settled);
    tally->recent_places = tally->recent_sizes = (struct reef_recent){0};
}

void reef_flow_tally_merge(struct reef_flow_tally *total, struct reef_flow_tally *part)
{
    if (g_hash_table_size(part->by_place) > 0)
        reef_flow_tally_settle(part);
    g_array_append_vals(total->settled, part->settled->data, part->settled->len);
    GHashTableIter each;
    g_hash_table_iter_init(&each, part->by_size);
    for (const struct flow *flow; g_hash_table_iter_next(&each, (void **)&flow, NULL);)
        add_to(total->by_size, flow->key, flow);
}

void reef_flow_tally_reset(struct reef_flow_tally *tally)
{
    reef_flow_tally_settle(tally);
    g_array_set_size(tally->settled, 0);
    g_hash_table_remove_all(tally->by_size);
}

void reef_flow_tally_carry(struct reef_carrier *carrier, struct reef_flow_tally *tally)
{
    reef_flow_tally_settle(tally);
    reef_carry_array(carrier, tally->settled);
    reef_carry_keyed(carrier, tally->by_size, sizeof(struct flow), NULL);
}

static void carry_to_total(struct reef_carrier *carrier, void *tally, uint32_t member)
{
    (void)member;
    struct reef_flow_tally *part = carrier->unpacks ? reef_flow_tally_new() : tally;
    reef_flow_tally_carry(carrier, part);
    if (carrier->unpacks) {
        reef_flow_tally_merge(tally, part);
        reef_flow_tally_free(part);
    }
}

void reef_flow_tally_gather(struct reef_flow_tally *tally)
{
    reef_carry_to_chief(carry_to_total, tally);
}

union reef_cell reef_bandwidth_cell(uint64_t bytes, uint64_t time_ns)
{
    unsigned __int128 rate = (unsigned __int128)bytes * 1000000000 / MAX(time_ns, 1);
    return (union reef_cell)REEF_N(time_ns ? (uint64_t)MIN(rate, INT64_MAX) : REEF_NULL);
}

// clang-format off
#define WAY_COLUMNS {"via", REEF_COLUMN_WORD, "via"}, {"from", REEF_COLUMN_WORD, "from"}, {"to", REEF_COLUMN_WORD, "to"}
#define SIZE_COLUMNS {"count", REEF_COLUMN_COUNT, "count"}, {"bytes", REEF_COLUMN_BYTES, "bytes"}
#define TIME_COLUMNS {"total_ns", REEF_COLUMN_TIME, "time"}, {"bytes_per_s", REEF_COLUMN_RATE, "bandwidth"}
// clang-format on
#define WAY_CELLS(way)                                                   \
    REEF_T(reef_via_names[(way) / REEF_MEMORIES / REEF_MEMORIES]),       \
        REEF_T(reef_memory_name((way) / REEF_MEMORIES % REEF_MEMORIES)), \
        REEF_T(reef_memory_name((way) % REEF_MEMORIES))
#define SIZE_CELLS(flow) REEF_N((flow)->count), REEF_N((flow)->bytes)
#define TIME_CELLS(flow) REEF_N((flow)->total_ns), reef_bandwidth_cell((flow)->bytes, (flow)->total_ns)

// Fills `by_way` as well.
static void report_ranks(GArray *by_place, GHashTable *by_way, const struct reef_trace *trace, bool with_rows,
                         struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"}, WAY_COLUMNS, SIZE_COLUMNS, TIME_COLUMNS};
    struct reef_table *table = reef_report_add(report, "rank_flows", columns, G_N_ELEMENTS(columns));
    reef_sort_by_key(by_place, report->threads);
    const struct flow *places = (const struct flow *)(void *)by_place->data;
    for (guint i = 0; i < by_place->len;) {
        const uint32_t *key = places[i].key.part;
        struct flow flow = {0};
        for (; i < by_place->len && places[i].key.part[PROCESS] == key[PROCESS] &&
               places[i].key.part[WAY] == key[WAY];
             i++)
            add_amounts(&flow, &places[i]);
        if (with_rows)
            REEF_ADD_ROW(table, REEF_RANK_CELL(reef_process_at(trace, key[PROCESS])->rank),
                         WAY_CELLS(key[WAY]), SIZE_CELLS(&flow), TIME_CELLS(&flow));
        struct way *way = reef_keyed_ensure(by_way, REEF_KEY(key[WAY]), sizeof *way);
        add_amounts(&way->flow, &flow);
        reef_spread_add(&way->spread, trace, key[PROCESS], flow.bytes);
    }
}

static void report_totals(GHashTable *by_way, const struct reef_trace *trace, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        WAY_COLUMNS, SIZE_COLUMNS, REEF_SPREAD_COLUMNS("bytes", REEF_COLUMN_BYTES), TIME_COLUMNS};
    struct reef_table *table = reef_report_add(report, "flows", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_way);
    for (struct way *way; g_hash_table_iter_next(&each, (void **)&way, NULL);) {
        const struct flow *flow = &way->flow;
        reef_spread_finish(&way->spread, trace);
        REEF_ADD_ROW(table, WAY_CELLS(flow->key.part[0]), SIZE_CELLS(flow), REEF_SPREAD_CELLS(way->spread),
                     TIME_CELLS(flow));
    }
    reef_table_sort(table, "bytes");
}

static void report_devices(GHashTable *by_device, const struct reef_trace *trace, struct reef_report *report)
{
    static const struct reef_column columns[] = {{"host", REEF_COLUMN_WORD, "host"},
                                                 {"device", REEF_COLUMN_NUMBER, "GPU"},
                                                 {"uuid", REEF_COLUMN_WORD, NULL},
                                                 WAY_COLUMNS,
                                                 SIZE_COLUMNS,
                                                 TIME_COLUMNS};
    struct reef_table *table = reef_report_add(report, "device_flows", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(by_device);
    for (guint i = 0; i < all->len; i++) {
        const struct flow *flow = all->pdata[i];
        const struct reef_device *device = reef_device_at(trace, flow->key.part[0]);
        REEF_ADD_ROW(table, REEF_T(reef_node_at(trace, device->node)->host), REEF_N(device->number),
                     REEF_T(device->uuid), WAY_CELLS(flow->key.part[1]), SIZE_CELLS(flow), TIME_CELLS(flow));
    }
}

static void report_sizes(GHashTable *by_size, struct reef_report *report)
{
    static const struct reef_column columns[] = {WAY_COLUMNS,
                                                 {"min_bytes", REEF_COLUMN_BYTES, "sizes from"},
                                                 {"max_bytes", REEF_COLUMN_BYTES, NULL},
                                                 SIZE_COLUMNS,
                                                 TIME_COLUMNS};
    struct reef_table *table = reef_report_add(report, "flow_sizes", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(by_size);
    for (guint i = 0; i < all->len; i++) {
        const struct flow *flow = all->pdata[i];
        uint64_t least = flow->key.part[1] ? 1ULL << (flow->key.part[1] - 1) : 0;
        REEF_ADD_ROW(table, WAY_CELLS(flow->key.part[0]), REEF_N(least), REEF_N(least ? 2 * least - 1 : 0),
                     SIZE_CELLS(flow), TIME_CELLS(flow));
    }
}

void reef_flow_tally_report(struct reef_flow_tally *tally, const struct reef_trace *trace, bool by_rank,
                            struct reef_report *report)
{
    g_autoptr(GHashTable) by_device = reef_keyed_new(g_free);
    g_autoptr(GHashTable) by_way = reef_keyed_new(g_free);
    reef_flow_tally_settle(tally);
    for (guint i = 0; i < tally->settled->len; i++) {
        const struct flow *flow = &g_array_index(tally->settled, struct flow, i);
        if (flow->key.part[DEVICE] != REEF_NONE)
            add_to(by_device, REEF_KEY(flow->key.part[DEVICE], flow->key.part[WAY]), flow);
    }
    report_ranks(tally->settled, by_way, trace, by_rank, report);
    report_totals(by_way, trace, report);
    report_devices(by_device, trace, report);
    report_sizes(tally->by_size, report);
}
