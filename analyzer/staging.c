#include "analyzer/staging.h"

#include "analyzer/flow_tally.h"
#include "archive/keyed.h"

enum { REMEMBERED = 256, MOST_RECEIVERS = 8 };

struct extent {
    uint64_t address; // 0 for none
    uint64_t bytes;
};

// A copy is known from its call and from the GPU's record, in either order. Counted by reference, like
// arrivals.
struct copy {
    uint32_t correlation;
    struct extent written; // if that is host memory
    uint64_t unsent_bytes;
    uint64_t receivers[MOST_RECEIVERS]; // the same data may go to several
    unsigned receiver_count;
    uint64_t bytes;
    uint64_t length_ns;
    bool downloads;
    bool uploads;
};

struct reef_departure {
    struct copy *download;
    uint64_t claimed_bytes; // its share of the download
    uint32_t rank;
};

// It is added up when the last reference goes: by then the GPU has long done the upload.
struct reef_arrival {
    struct reef_chains *chains;
    struct extent buffer;
    enum reef_via via;
    uint32_t rank;
    uint64_t message_ns;
    struct reef_departure departure;
    struct copy *upload;
};

// Rings of the latest.
struct process {
    struct copy *copies[REMEMBERED];
    struct reef_arrival *arrivals[REMEMBERED];
    uint64_t copy_count;
    uint64_t arrival_count;
};

struct row {
    struct reef_key key; // via, from, to
    uint64_t count;
    uint64_t bytes;
    uint64_t copy_ns;
    uint64_t message_ns;
};

struct reef_chains {
    const struct reef_trace *trace;
    GHashTable *rows;
    struct process *processes[]; // NULL until its first copy
};

struct reef_chains *reef_chains_new(const struct reef_trace *trace)
{
    struct reef_chains *chains = g_malloc0(sizeof *chains + trace->processes->len * sizeof(struct process *));
    chains->trace = trace;
    chains->rows = reef_keyed_new(g_free);
    return chains;
}

static uint64_t share_of(const struct copy *copy, uint64_t bytes)
{
    return bytes >= copy->bytes ? copy->length_ns
                                : (uint64_t)((unsigned __int128)copy->length_ns * bytes / copy->bytes);
}

static void add_up(void *data)
{
    struct reef_arrival *arrival = data;
    const struct copy *download = arrival->departure.download;
    if (download && download->downloads && arrival->upload && arrival->upload->uploads) {
        bool is_message = arrival->via == REEF_VIA_MPI;
        struct row *row =
            reef_keyed_ensure(arrival->chains->rows,
                              REEF_KEY(arrival->via, arrival->departure.rank, arrival->rank), sizeof *row);
        row->count++;
        row->bytes += is_message ? arrival->buffer.bytes : download->bytes;
        row->copy_ns += share_of(download, arrival->departure.claimed_bytes) +
                        share_of(arrival->upload, is_message ? arrival->buffer.bytes : UINT64_MAX);
        row->message_ns += arrival->message_ns;
    }
    g_clear_pointer(&arrival->departure.download, g_rc_box_release);
    g_clear_pointer(&arrival->upload, g_rc_box_release);
}

static void release_arrival(struct reef_arrival *arrival)
{
    g_rc_box_release_full(arrival, add_up);
}

static bool overlap(struct extent a, struct extent b)
{
    return a.address && b.address &&
           (a.address < b.address ? b.address - a.address < a.bytes : a.address - b.address < b.bytes);
}

static struct extent host_buffer(const struct reef_event *event, bool is_read, uint64_t bytes)
{
    bool on_host =
        reef_memory_of(event, is_read ? REEF_ATTRIBUTE_FROM_MEMORY : REEF_ATTRIBUTE_TO_MEMORY) <= REEF_PINNED;
    uint64_t address =
        reef_event_attribute(event, is_read ? REEF_ATTRIBUTE_FROM_ADDRESS : REEF_ATTRIBUTE_TO_ADDRESS, 0);
    return (struct extent){on_host && bytes > 0 ? address : 0, bytes};
}

#define EACH_NEWEST_FIRST(item, ring, count)                                                               \
    for (uint64_t age = 1; age <= MIN(count, REMEMBERED) && ((item) = (ring)[((count)-age) % REMEMBERED]); \
         age++)

static struct copy *copy_with(struct reef_chains *chains, const struct reef_location_reader *reader,
                              uint32_t correlation)
{
    struct process **place = &chains->processes[reader->location->process];
    struct process *process = *place = *place ? *place : g_new0(struct process, 1);
    struct copy *copy;
    EACH_NEWEST_FIRST (copy, process->copies, process->copy_count)
        if (copy->correlation == correlation)
            return copy;
    struct copy **oldest = &process->copies[process->copy_count++ % REMEMBERED];
    g_clear_pointer(oldest, g_rc_box_release);
    *oldest = g_rc_box_new0(struct copy);
    (*oldest)->correlation = correlation;
    return *oldest;
}

static void see_copy_call(struct reef_chains *chains, const struct reef_location_reader *reader,
                          const struct reef_span *call)
{
    uint64_t bytes = reef_event_attribute(call->last, REEF_ATTRIBUTE_BYTES, 0);
    struct extent read = host_buffer(call->last, true, bytes);
    struct extent written = host_buffer(call->last, false, bytes);
    if ((!read.address && !written.address) ||
        reef_innermost(reader, 1 << REEF_FAMILY_MPI | 1 << REEF_FAMILY_NCCL) != REEF_NONE)
        return;
    struct copy *copy = copy_with(chains, reader, call->correlation);
    copy->written = written;
    copy->unsent_bytes = bytes;
    const struct process *process = chains->processes[reader->location->process];
    struct reef_arrival *arrival;
    EACH_NEWEST_FIRST (arrival, process->arrivals, process->arrival_count)
        if (!arrival->upload && overlap(arrival->buffer, read))
            arrival->upload = g_rc_box_acquire(copy);
}

void reef_chains_see_span(struct reef_chains *chains, const struct reef_location_reader *reader,
                          const struct reef_span *span)
{
    if (span->kind == REEF_SPAN_CALL)
        see_copy_call(chains, reader, span);
    if (span->kind != REEF_SPAN_COPY || reef_is_part_of_message(span))
        return;
    bool from_host = reef_memory_of(&span->first, REEF_ATTRIBUTE_FROM_MEMORY) <= REEF_PINNED;
    bool to_host = reef_memory_of(&span->first, REEF_ATTRIBUTE_TO_MEMORY) <= REEF_PINNED;
    if (from_host == to_host)
        return;
    struct copy *copy = copy_with(chains, reader, span->correlation);
    copy->bytes += span->first.field[REEF_TRANSFER_BYTES];
    copy->length_ns += span->length_ns;
    copy->downloads = to_host;
    copy->uploads = from_host;
}

// What a buffer holds after it has been sent may be the host's own, so a download serves each receiver once.
static bool is_fresh(struct copy *download, uint64_t receiver)
{
    for (unsigned i = 0; i < download->receiver_count; i++)
        if (download->receivers[i] == receiver)
            return download->unsent_bytes > 0;
    if (download->receiver_count == MOST_RECEIVERS)
        return download->unsent_bytes > 0;
    download->receivers[download->receiver_count++] = receiver;
    return true;
}

static struct reef_departure *depart(struct reef_chains *chains, const struct reef_location_reader *reader,
                                     struct extent buffer, uint64_t receiver)
{
    const struct process *process = chains->processes[reader->location->process];
    struct copy *copy;
    if (!process)
        return NULL;
    EACH_NEWEST_FIRST (copy, process->copies, process->copy_count) {
        if (!overlap(copy->written, (struct extent){buffer.address, 1}))
            continue;
        if (!is_fresh(copy, receiver))
            return NULL;
        struct reef_departure *departure = g_new(struct reef_departure, 1);
        *departure = (struct reef_departure){g_rc_box_acquire(copy), MIN(buffer.bytes, copy->unsent_bytes),
                                             reader->process->rank};
        copy->unsent_bytes -= departure->claimed_bytes;
        return departure;
    }
    return NULL;
}

struct reef_departure *reef_chains_depart(struct reef_chains *chains,
                                          const struct reef_location_reader *reader,
                                          const struct reef_event *send)
{
    return depart(chains, reader, host_buffer(send, true, send->field[REEF_MESSAGE_BYTES]),
                  send->field[REEF_MESSAGE_PEER]);
}

static struct reef_arrival *arrive(struct reef_chains *chains, const struct reef_location_reader *reader,
                                   struct extent buffer, enum reef_via via)
{
    if (!buffer.address)
        return NULL;
    struct process **place = &chains->processes[reader->location->process];
    struct process *process = *place = *place ? *place : g_new0(struct process, 1);
    struct reef_arrival *arrival;
    EACH_NEWEST_FIRST (arrival, process->arrivals, process->arrival_count)
        if (!arrival->upload && overlap(arrival->buffer, buffer))
            arrival->buffer.address = 0;
    struct reef_arrival **oldest = &process->arrivals[process->arrival_count++ % REMEMBERED];
    g_clear_pointer(oldest, release_arrival);
    *oldest = g_rc_box_new(struct reef_arrival);
    **oldest =
        (struct reef_arrival){.chains = chains, .buffer = buffer, .via = via, .rank = reader->process->rank};
    return g_rc_box_acquire(*oldest);
}

struct reef_arrival *reef_chains_arrive(struct reef_chains *chains, const struct reef_location_reader *reader,
                                        const struct reef_event *receive)
{
    return arrive(chains, reader, host_buffer(receive, false, receive->field[REEF_MESSAGE_BYTES]),
                  REEF_VIA_MPI);
}

void reef_chains_join(struct reef_departure *departure, struct reef_arrival *arrival, uint64_t message_ns)
{
    if (departure && arrival) {
        arrival->departure = *departure;
        arrival->message_ns = message_ns;
    } else if (departure) {
        g_rc_box_release(departure->download);
    }
    g_free(departure);
    g_clear_pointer(&arrival, release_arrival);
}

// A collective's sizes count every pair of ranks, so they do not tell how long its buffers are.
void reef_chains_see_collective(struct reef_chains *chains, const struct reef_location_reader *reader,
                                const struct reef_event *event)
{
    struct reef_departure *departure =
        depart(chains, reader, host_buffer(event, true, UINT64_MAX), REEF_NONE);
    if (departure)
        reef_chains_join(departure, arrive(chains, reader, host_buffer(event, false, 1), REEF_VIA_COLLECTIVE),
                         reader->depth > 0 ? event->time - reader->stack[reader->depth - 1].entered_ns : 0);
}

void reef_chains_finish(struct reef_chains *chains, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"via", REEF_COLUMN_WORD, "via"},       {"from", REEF_COLUMN_NUMBER, "from"},
        {"to", REEF_COLUMN_NUMBER, "to"},       {"count", REEF_COLUMN_COUNT, "count"},
        {"bytes", REEF_COLUMN_BYTES, "bytes"},  {"copy_ns", REEF_COLUMN_TIME, "copying"},
        {"mpi_ns", REEF_COLUMN_TIME, "in MPI"}, {"total_ns", REEF_COLUMN_TIME, "total"},
    };
    for (guint i = 0; i < chains->trace->processes->len; i++) {
        for (int age = 0; chains->processes[i] && age < REMEMBERED; age++) {
            g_clear_pointer(&chains->processes[i]->arrivals[age], release_arrival);
            g_clear_pointer(&chains->processes[i]->copies[age], g_rc_box_release);
        }
        g_free(chains->processes[i]);
    }
    struct reef_table *table = reef_report_add(report, "staging", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, chains->rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);)
        REEF_ADD_ROW(table, REEF_T(reef_via_names[row->key.part[0]]), REEF_RANK_CELL(row->key.part[1]),
                     REEF_RANK_CELL(row->key.part[2]), REEF_N(row->count), REEF_N(row->bytes),
                     REEF_N(row->copy_ns), REEF_N(row->message_ns), REEF_N(row->copy_ns + row->message_ns));
    reef_table_sort(table, "bytes");
    g_hash_table_unref(chains->rows);
    g_free(chains);
}
