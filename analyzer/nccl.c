// The table `nccl`, and NCCL's part of `flows`: each kind of call, its bytes, and the GPU work it launched.
#include "analyzer/links.h"
#include "analyzer/summary.h"

enum { REGION, COMM };
struct row {
    struct reef_key key;
    uint64_t calls;
    uint64_t sent;
    uint64_t received;
    uint64_t kernels;
    uint64_t gpu_ns;
};

// A thread's calls since its outermost one began. Their work is launched before it is known what they move.
struct thread {
    struct reef_key key; // location
    unsigned group_depth;
    struct row *row; // of all those calls, or NULL if they differ
    unsigned operations;
    struct reef_transfer transfer; // the first that sends
    GArray *launches;              // uint32_t, correlation ids
};

struct nccl {
    bool is_used; // by the trace
    GHashTable *rows;
    GHashTable *threads;
    struct reef_links *links;
    struct reef_flow_tally *flows;
};

static void free_thread(void *thread)
{
    g_array_unref(((struct thread *)thread)->launches);
    g_free(thread);
}

static void see_link(void *context, const struct reef_cause *launch, const struct reef_effect *work)
{
    struct row *row = launch ? launch->subjects[0] : NULL;
    if (!row)
        return;
    row->kernels += work->count;
    row->gpu_ns += work->length_ns;
    if (launch->transfer.count > 0)
        reef_flow_tally_add_time(((struct nccl *)context)->flows, &launch->transfer, work->length_ns);
}

static void *create(const struct reef_trace *trace)
{
    struct nccl *state = g_new(struct nccl, 1);
    *state = (struct nccl){false, reef_keyed_new(g_free), reef_keyed_new(free_thread),
                           reef_links_new(see_link, state), reef_flow_tally_new()};
    for (guint i = 0; i < trace->comms->len; i++)
        state->is_used |= reef_comm_at(trace, i)->kind == REEF_COMM_NCCL;
    return state;
}

static void destroy(void *data)
{
    struct nccl *state = data;
    g_hash_table_unref(state->rows);
    g_hash_table_unref(state->threads);
    reef_links_free(state->links);
    reef_flow_tally_free(state->flows);
    g_free(state);
}

static struct thread *thread_of(struct nccl *state, const struct reef_location_reader *reader)
{
    struct thread *thread = reef_keyed_ensure(state->threads, REEF_KEY(reader->id), sizeof *thread);
    if (!thread->launches)
        thread->launches = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return thread;
}

static void add_operation(struct nccl *state, const struct reef_location_reader *reader, struct row amounts)
{
    struct thread *thread = thread_of(state, reader);
    struct row *row = reef_keyed_ensure(state->rows, amounts.key, sizeof *row);
    row->calls++;
    row->sent += amounts.sent;
    row->received += amounts.received;
    thread->row = thread->operations++ == 0 || thread->row == row ? row : NULL;
}

static void see_sending(struct nccl *state, const struct reef_location_reader *reader,
                        const struct reef_event *event)
{
    bool is_send = event->type == REEF_RMA_PUT;
    uint32_t comm =
        reef_window_at(reader->trace,
                       event->field[is_send ? REEF_TRANSFER_WINDOW : REEF_WINDOW_COLLECTIVE_WINDOW])
            ->comm;
    if (reef_comm_at(reader->trace, comm)->kind != REEF_COMM_NCCL || reader->depth == 0)
        return;
    uint64_t sent = event->field[is_send ? REEF_TRANSFER_BYTES : REEF_WINDOW_COLLECTIVE_SENT];
    add_operation(state, reader,
                  (struct row){.key = REEF_KEY(reader->stack[reader->depth - 1].region, comm),
                               .sent = sent,
                               .received = is_send ? 0 : event->field[REEF_WINDOW_COLLECTIVE_RECEIVED]});
    // NCCL's buffers are never pageable, so unknown memory is the device's.
    struct reef_transfer transfer = reef_collective_transfer_of(reader, event, REEF_VIA_NCCL, sent);
    transfer.from = transfer.from == REEF_HOST ? REEF_DEVICE : transfer.from;
    transfer.to = transfer.to == REEF_HOST ? REEF_DEVICE : transfer.to;
    reef_flow_tally_add(state->flows, &transfer, 0);
    struct thread *thread = thread_of(state, reader);
    if (thread->transfer.count == 0)
        thread->transfer = transfer;
}

// The work of a group of different calls goes by the call that ends it.
static void link_launches(struct nccl *state, struct thread *thread, uint32_t region)
{
    struct row *row = thread->row;
    if (!row && thread->operations > 0) {
        row = reef_keyed_ensure(state->rows, REEF_KEY(region, REEF_NONE), sizeof *row);
        row->calls++;
    }
    for (guint i = 0; i < thread->launches->len; i++)
        reef_links_add_cause(state->links, g_array_index(thread->launches, uint32_t, i), false,
                             &(struct reef_cause){.subjects = {row}, .transfer = thread->transfer});
    *thread = (struct thread){.key = thread->key, .launches = g_array_set_size(thread->launches, 0)};
}

static void see_leave(struct nccl *state, const struct reef_location_reader *reader,
                      const struct reef_event *event)
{
    uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
    const char *name = reef_region_at(reader->trace, region)->name;
    uint32_t comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
    struct thread *thread = thread_of(state, reader);
    if (comm != REEF_NONE)
        add_operation(state, reader,
                      (struct row){.key = REEF_KEY(region, comm),
                                   .received = reef_event_attribute(event, REEF_ATTRIBUTE_BYTES, 0)});
    thread->group_depth += strcmp(name, "ncclGroupStart") == 0;
    thread->group_depth -= thread->group_depth > 0 && strcmp(name, "ncclGroupEnd") == 0;
    if (thread->group_depth == 0)
        link_launches(state, thread, region);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct nccl *state = data;
    if (!state->is_used || reader->location->is_gpu)
        return;
    if (event->type == REEF_RMA_PUT || event->type == REEF_RMA_COLLECTIVE_END) {
        see_sending(state, reader, event);
    } else if (event->type == REEF_LEAVE) {
        if (event->family == REEF_FAMILY_NCCL)
            see_leave(state, reader, event);
    } else if (reef_region_at(reader->trace, event->field[REEF_REGION_FIELD])->launching !=
                   REEF_LAUNCHES_NOTHING &&
               reef_innermost(reader, 1 << REEF_FAMILY_NCCL) != REEF_NONE) {
        uint32_t correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
        g_array_append_val(thread_of(state, reader)->launches, correlation);
    }
}

static void see_span(void *data, const struct reef_location_reader *reader, const struct reef_span *span)
{
    struct nccl *state = data;
    if (state->is_used && reader->location->kind == REEF_LOCATION_STREAM)
        reef_links_add_effect(
            state->links, span->correlation,
            &(struct reef_effect){.length_ns = span->length_ns, .count = span->kind == REEF_SPAN_KERNEL});
}

static void finish(void *data)
{
    reef_links_finish(((struct nccl *)data)->links);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct nccl *state = data;
    reef_carry_keyed(carrier, state->rows, sizeof(struct row), NULL);
    reef_flow_tally_carry(carrier, state->flows);
}

static void merge(void *total_data, void *data, uint32_t process)
{
    (void)process;
    struct nccl *totals = total_data;
    struct nccl *state = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);) {
        struct row *total = reef_keyed_ensure(totals->rows, row->key, sizeof *total);
        total->calls += row->calls;
        total->sent += row->sent;
        total->received += row->received;
        total->kernels += row->kernels;
        total->gpu_ns += row->gpu_ns;
    }
    reef_flow_tally_merge(totals->flows, state->flows);
}

static void reset(void *data)
{
    struct nccl *state = data;
    reef_flow_tally_reset(state->flows);
    g_hash_table_remove_all(state->rows);
    g_hash_table_remove_all(state->threads);
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_WORD, "name"},        {"communicator", REEF_COLUMN_WORD, "communicator"},
        {"size", REEF_COLUMN_COUNT, "size"},       {"calls", REEF_COLUMN_COUNT, "calls"},
        {"bytes_sent", REEF_COLUMN_BYTES, "sent"}, {"bytes_received", REEF_COLUMN_BYTES, "received"},
        {"kernels", REEF_COLUMN_COUNT, "kernels"}, {"gpu_ns", REEF_COLUMN_TIME, "GPU time"},
    };
    const struct nccl *state = data;
    const struct reef_trace *trace = findings->trace;
    struct reef_table *table = reef_report_add(findings->report, "nccl", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);) {
        const struct reef_comm *comm =
            row->key.part[COMM] == REEF_NONE ? NULL : reef_comm_at(trace, row->key.part[COMM]);
        REEF_ADD_ROW(table, REEF_T(reef_region_at(trace, row->key.part[REGION])->name),
                     REEF_T(comm ? comm->name : ""), REEF_N(comm ? reef_comm_size(comm) : REEF_NULL),
                     REEF_N(row->calls), REEF_N(row->sent), REEF_N(row->received), REEF_N(row->kernels),
                     REEF_N(row->gpu_ns));
    }
    reef_table_sort(table, "gpu_ns");
    reef_flow_tally_merge(findings->flows, state->flows);
}

const struct reef_summary reef_nccl_summary = {
    .needed_for = REEF_NEED_NCCL,
    .records = (const uint8_t[]){REEF_ENTER, REEF_LEAVE, REEF_RMA_PUT, REEF_RMA_COLLECTIVE_END, 0},
    .families = 1 << REEF_FAMILY_NCCL,
    .span_kinds = REEF_GPU_SPANS,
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
