// The table `collectives`: each kind of call on each communicator.
#include "analyzer/summary.h"
#include "archive/recent.h"

enum { REGION, COMM };
struct row {
    struct reef_key key;
    uint64_t calls;
    uint64_t sent;
    uint64_t received;
    uint64_t total_ns;
    struct reef_spread spread;
};

// A non-blocking collective goes by the call that began it, not the one that completes it.
struct begun {
    struct reef_key key; // request
    uint32_t region;
    uint64_t time;
};

struct collectives {
    const struct reef_trace *trace;
    GHashTable *rows;
    struct reef_recent recent;
    GHashTable *begun;
};

static void *create(const struct reef_trace *trace)
{
    struct collectives *state = g_new(struct collectives, 1);
    *state = (struct collectives){trace, reef_keyed_new(g_free), .begun = reef_keyed_new(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct collectives *state = data;
    g_hash_table_unref(state->rows);
    g_hash_table_unref(state->begun);
    g_free(state);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct collectives *state = data;
    if (reader->depth == 0)
        return;
    const struct reef_open_region *call = &reader->stack[reader->depth - 1];
    struct begun begun = {.region = call->region, .time = call->entered_ns};
    if (event->type == REEF_COLLECTIVE_REQUEST) {
        begun.key = REEF_KEY(REEF_WIDE(event->field[REEF_REQUEST_FIELD]));
        *(struct begun *)reef_keyed_ensure(state->begun, begun.key, sizeof begun) = begun;
        return;
    }
    if (event->type == REEF_COLLECTIVE_COMPLETE) {
        const struct begun *known =
            reef_keyed_find(state->begun, REEF_KEY(REEF_WIDE(event->field[REEF_COLLECTIVE_REQUEST_ID])));
        begun = known ? *known : begun;
        g_hash_table_remove(state->begun, &begun.key);
    }
    bool on_window = event->type == REEF_RMA_COLLECTIVE_END;
    uint32_t comm = on_window
                        ? reef_window_at(state->trace, event->field[REEF_WINDOW_COLLECTIVE_WINDOW])->comm
                        : (uint32_t)event->field[REEF_COLLECTIVE_COMM];
    if (on_window && reef_comm_at(state->trace, comm)->kind != REEF_COMM_NCCL)
        return;
    struct row *row =
        reef_recent_ensure(&state->recent, state->rows, REEF_KEY(begun.region, comm), sizeof *row);
    row->calls++;
    row->sent += event->field[on_window ? REEF_WINDOW_COLLECTIVE_SENT : REEF_COLLECTIVE_SENT];
    row->received += event->field[on_window ? REEF_WINDOW_COLLECTIVE_RECEIVED : REEF_COLLECTIVE_RECEIVED];
    row->total_ns += event->time - begun.time;
}

static void finish(void *data)
{
    struct collectives *state = data;
    state->recent = (struct reef_recent){0};
    g_hash_table_remove_all(state->begun);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_carry_keyed(carrier, ((struct collectives *)data)->rows, sizeof(struct row), NULL);
}

static void merge(void *total_data, void *data, uint32_t process)
{
    struct collectives *totals = total_data;
    struct collectives *state = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);) {
        struct row *total = reef_keyed_ensure(totals->rows, row->key, sizeof *total);
        total->calls += row->calls;
        total->sent += row->sent;
        total->received += row->received;
        total->total_ns += row->total_ns;
        reef_spread_add_member(&total->spread, reef_process_at(totals->trace, process)->rank, row->total_ns);
    }
}

static void reset(void *data)
{
    g_hash_table_remove_all(((struct collectives *)data)->rows);
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_WORD, "name"},        {"communicator", REEF_COLUMN_NAME, "communicator"},
        {"size", REEF_COLUMN_COUNT, "size"},       {"calls", REEF_COLUMN_COUNT, "calls"},
        {"bytes_sent", REEF_COLUMN_BYTES, "sent"}, {"bytes_received", REEF_COLUMN_BYTES, NULL},
        {"total_ns", REEF_COLUMN_TIME, "total"},   REEF_SPREAD_COLUMNS("ns", REEF_COLUMN_TIME),
    };
    const struct collectives *state = data;
    struct reef_table *table =
        reef_report_add(findings->report, "collectives", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);) {
        g_autofree char *label = reef_comm_label(state->trace, row->key.part[COMM]);
        REEF_ADD_ROW(table, REEF_T(reef_region_at(state->trace, row->key.part[REGION])->name), REEF_T(label),
                     REEF_N(reef_comm_size(reef_comm_at(state->trace, row->key.part[COMM]))),
                     REEF_N(row->calls), REEF_N(row->sent), REEF_N(row->received), REEF_N(row->total_ns),
                     REEF_SPREAD_CELLS(row->spread));
    }
    reef_table_sort(table, "total_ns");
}

const struct reef_summary reef_collectives_summary = {
    .needed_for = REEF_NEED_COLLECTIVES,
    .records = (const uint8_t[]){REEF_MPI_COLLECTIVE_END, REEF_COLLECTIVE_REQUEST, REEF_COLLECTIVE_COMPLETE,
                                 REEF_RMA_COLLECTIVE_END, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
