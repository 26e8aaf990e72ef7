// Charges each transfer, migration and fault to the allocation that it touches.
#include "analyzer/allocation_map.h"
#include "analyzer/links.h"
#include "analyzer/summary.h"

enum { RECENT_CALLS = 64 };

struct allocations {
    struct reef_allocation_map *map;
    struct reef_links *links;
    GPtrArray *rows; // of the finished processes
    // An allocation is on the lane of the counters, and its range on the thread.
    struct {
        uint32_t correlation;
        uint32_t range;
        uint32_t site;
    } calls[RECENT_CALLS];
};

// A transfer within one allocation counts once there.
static void add_traffic(struct reef_allocation_row *from, struct reef_allocation_row *to, enum reef_via via,
                        struct reef_traffic traffic)
{
    if (from)
        from->traffic[via].bytes_out += traffic.bytes_out;
    if (to)
        to->traffic[via].bytes_in += traffic.bytes_in;
    struct reef_allocation_row *ends[] = {from, to == from ? NULL : to};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (ends[i]) {
            ends[i]->traffic[via].count += traffic.count;
            ends[i]->traffic[via].total_ns += traffic.total_ns;
            ends[i]->traffic[via].timed_bytes += traffic.timed_bytes;
        }
    }
}

static void see_link(void *context, const struct reef_cause *call, const struct reef_effect *copy)
{
    (void)context;
    if (call)
        add_traffic(
            call->subjects[0], call->subjects[1], REEF_VIA_COPY,
            (struct reef_traffic){copy->count, copy->bytes, copy->bytes, copy->length_ns, copy->bytes});
}

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    struct allocations *state = g_new(struct allocations, 1);
    *state = (struct allocations){.map = reef_allocation_map_new(),
                                  .links = reef_links_new(see_link, NULL),
                                  .rows = g_ptr_array_new_with_free_func(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct allocations *state = data;
    reef_allocation_map_free(state->map);
    reef_links_free(state->links);
    g_ptr_array_unref(state->rows);
    g_free(state);
}

static struct reef_allocation_row *row_at(const struct allocations *state, const struct reef_event *event,
                                          enum reef_attribute_id address)
{
    return reef_allocation_at(state->map, reef_event_attribute(event, address, 0));
}

static void see_allocation(struct allocations *state, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    uint32_t correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
    bool has_call = correlation != 0 && state->calls[correlation % RECENT_CALLS].correlation == correlation;
    struct reef_allocation_row made = {
        .process = reader->location->process,
        .device = reef_counter_at(reader->trace, event->field[REEF_METRIC_COUNTER])->device,
        .range = has_call ? state->calls[correlation % RECENT_CALLS].range : REEF_NONE,
        .site = has_call ? state->calls[correlation % RECENT_CALLS].site : REEF_NONE,
        .memory = reef_memory_of(event, REEF_ATTRIBUTE_MEMORY),
        .address = reef_event_attribute(event, REEF_ATTRIBUTE_ADDRESS, 0),
        .bytes = reef_event_attribute(event, REEF_ATTRIBUTE_BYTES, 0),
        .first_ns = event->time,
    };
    struct reef_allocation_row *freed = made.bytes ? NULL : reef_allocation_at(state->map, made.address);
    if (freed)
        freed->frees++;
    else if (made.address && made.bytes)
        reef_allocation_map_add(state->map, &made);
}

// False for a record that moves nothing of the thread's own.
static bool measure(const struct reef_location_reader *reader, const struct reef_event *event,
                    enum reef_via *via, struct reef_traffic *traffic)
{
    const uint64_t *field = event->field;
    bool is_nccl = reef_innermost(reader, 1 << REEF_FAMILY_NCCL) != REEF_NONE;
    switch (event->type) {
    case REEF_LEAVE:
        *via = REEF_VIA_NCCL;
        traffic->bytes_in = reef_event_attribute(event, REEF_ATTRIBUTE_BYTES, 0);
        return event->family == REEF_FAMILY_NCCL;
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        *via = REEF_VIA_COLLECTIVE;
        *traffic =
            (struct reef_traffic){1, field[REEF_COLLECTIVE_SENT], field[REEF_COLLECTIVE_RECEIVED], 0, 0};
        return true;
    case REEF_RMA_COLLECTIVE_END:
        *via = REEF_VIA_NCCL;
        *traffic = (struct reef_traffic){1, field[REEF_WINDOW_COLLECTIVE_SENT],
                                         field[REEF_WINDOW_COLLECTIVE_RECEIVED], 0, 0};
        return is_nccl;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
    case REEF_RMA_ATOMIC:
        *via = is_nccl ? REEF_VIA_NCCL : REEF_VIA_RMA;
        traffic->bytes_out = traffic->bytes_in =
            field[REEF_TRANSFER_BYTES + (event->type == REEF_RMA_ATOMIC)];
        return true;
    default:
        *via = REEF_VIA_MPI;
        traffic->bytes_out = traffic->bytes_in = field[REEF_MESSAGE_BYTES];
        return true;
    }
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct allocations *state = data;
    if (reader->location->is_gpu)
        return;
    if (event->type == REEF_METRIC) {
        see_allocation(state, reader, event);
    } else if (event->type == REEF_ENTER) {
        uint32_t correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
        state->calls[correlation % RECENT_CALLS].correlation = correlation;
        state->calls[correlation % RECENT_CALLS].site = event->site;
        state->calls[correlation % RECENT_CALLS].range =
            correlation ? reef_innermost(reader, REEF_LABEL_FAMILIES) : REEF_NONE;
    } else {
        struct reef_allocation_row *from = row_at(state, event, REEF_ATTRIBUTE_FROM_ADDRESS);
        struct reef_allocation_row *to = row_at(state, event, REEF_ATTRIBUTE_TO_ADDRESS);
        enum reef_via via;
        struct reef_traffic traffic = {.count = 1};
        if ((from || to) && measure(reader, event, &via, &traffic))
            add_traffic(from, to, via, traffic);
    }
}

static void see_paging(struct allocations *state, const struct reef_location_reader *reader,
                       const struct reef_span *span)
{
    const struct reef_event *first = &span->first;
    uint64_t address = reef_event_attribute(first, REEF_ATTRIBUTE_ADDRESS, 0);
    struct reef_allocation_row *row = reef_managed_at(state->map, reader->location->process, address);
    if (span->kind == REEF_SPAN_FAULTS) {
        bool on_cpu = strcmp(reef_region_at(reader->trace, first->field[REEF_REGION_FIELD])->name,
                             REEF_REGION_CPU_FAULT) == 0;
        *(on_cpu ? &row->paging.cpu_faults : &row->paging.gpu_faults) +=
            reef_event_attribute(first, REEF_ATTRIBUTE_PARTS, 1);
        return;
    }
    uint64_t bytes = first->field[REEF_TRANSFER_BYTES];
    bool to_host = reef_memory_of(first, REEF_ATTRIBUTE_TO_MEMORY) == REEF_HOST;
    *(to_host ? &row->paging.to_host_bytes : &row->paging.to_device_bytes) += bytes;
    add_traffic(row, row, REEF_VIA_MIGRATION,
                (struct reef_traffic){1, to_host ? bytes : 0, to_host ? 0 : bytes, span->length_ns, bytes});
    reef_allocation_map_move_pages(state->map, reader->location->process, address, bytes, span->length_ns);
}

static void see_span(void *data, const struct reef_location_reader *reader, const struct reef_span *span)
{
    struct allocations *state = data;
    if (span->kind == REEF_SPAN_CALL && reef_event_attribute(span->last, REEF_ATTRIBUTE_BYTES, 0) > 0)
        reef_links_add_cause(
            state->links, span->correlation, false,
            &(struct reef_cause){.subjects = {row_at(state, span->last, REEF_ATTRIBUTE_FROM_ADDRESS),
                                              row_at(state, span->last, REEF_ATTRIBUTE_TO_ADDRESS)}});
    else if (span->kind == REEF_SPAN_COPY && !reef_is_part_of_message(span))
        reef_links_add_effect(state->links, span->correlation,
                              &(struct reef_effect){.length_ns = span->length_ns,
                                                    .count = 1,
                                                    .bytes = span->first.field[REEF_TRANSFER_BYTES]});
    else if (span->kind == REEF_SPAN_MIGRATION || span->kind == REEF_SPAN_FAULTS)
        see_paging(state, reader, span);
}

static void finish(void *data)
{
    struct allocations *state = data;
    reef_links_finish(state->links);
    reef_allocation_map_finish(state->map, state->rows);
    memset(state->calls, 0, sizeof state->calls);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    GPtrArray *rows = ((struct allocations *)data)->rows;
    guint count = rows->len;
    REEF_CARRY(carrier, &count);
    for (guint i = 0; i < count; i++) {
        if (carrier->unpacks)
            g_ptr_array_add(rows, g_new(struct reef_allocation_row, 1));
        reef_carry(carrier, rows->pdata[i], sizeof(struct reef_allocation_row));
    }
}

static void merge(void *total, void *data, uint32_t process)
{
    (void)process;
    GPtrArray *rows = ((struct allocations *)data)->rows;
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(((struct allocations *)total)->rows, g_steal_pointer(&rows->pdata[i]));
    g_ptr_array_set_size(rows, 0);
}

static void report(void *data, struct reef_findings *findings)
{
    reef_report_allocations(((struct allocations *)data)->rows, findings);
}

const struct reef_summary reef_allocations_summary = {
    .needed_for = REEF_NEED_ALLOCATIONS,
    .records =
        (const uint8_t[]){REEF_METRIC, REEF_ENTER, REEF_LEAVE, REEF_MPI_SEND, REEF_MPI_ISEND, REEF_MPI_RECV,
                          REEF_MPI_IRECV, REEF_MPI_COLLECTIVE_END, REEF_COLLECTIVE_COMPLETE,
                          REEF_RMA_COLLECTIVE_END, REEF_RMA_PUT, REEF_RMA_GET, REEF_RMA_ATOMIC, 0},
    .families = 1 << REEF_FAMILY_CUDA_CALL | 1 << REEF_FAMILY_KERNEL | 1 << REEF_FAMILY_FAULTS,
    .needs_attributes = true,
    .span_kinds =
        1 << REEF_SPAN_CALL | 1 << REEF_SPAN_COPY | 1 << REEF_SPAN_MIGRATION | 1 << REEF_SPAN_FAULTS,
    .create = create,
    .destroy = destroy,
    .see = see,
    .see_span = see_span,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .report = report,
};
