#include "analyzer/pairing/staging.h"

#include "archive/recent.h"

enum { REMEMBERED = 256, MOST_RECEIVERS = 8, UNWRITTEN_BITS = 4 };

struct extent {
    uint64_t address; // 0 for none
    uint64_t bytes;
};

// A copy is known from its call and from the GPU's record, in either order. Halves, which are counted
// by reference too, may outlive its place in the ring.
struct copy {
    uint32_t references;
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

struct reef_staged_half {
    struct copy *copy; // an arrival has none until its buffer is read
    uint64_t bytes;    // its share of that
    bool departs;
    struct extent buffer; // of an arrival, as long as it may still be read

    // The rest of a collective's chain. That is added up once the arrival is forgotten: by then the GPU has
    // long done the upload.
    struct reef_staged_half *departure;
    uint64_t message_ns;
};

// Rings of the latest.
struct reef_chains {
    const struct reef_view *view;
    struct reef_staging_entry collectives;
    uint32_t highest_correlation; // of any copy
    uint64_t copy_count;
    uint64_t arrival_count;
    struct copy *copies[REMEMBERED];
    struct reef_staged_half *arrivals[REMEMBERED];
    // These spare most searches of the rings.
    uint64_t unwritten[1 << UNWRITTEN_BITS]; // addresses that none of the copies has written
    unsigned unread_count;
    struct reef_staged_half *unread[REMEMBERED]; // the arrivals that may still get a copy, in any order
};

struct row {
    struct reef_key key; // via, from, to
    struct reef_staging_entry sums;
};

struct reef_chains *reef_chains_new(const struct reef_view *view)
{
    struct reef_chains *chains = g_new0(struct reef_chains, 1);
    chains->view = view;
    return chains;
}

static uint64_t share_of(const struct copy *copy, uint64_t bytes)
{
    return bytes >= copy->bytes ? copy->length_ns
                                : (uint64_t)((unsigned __int128)copy->length_ns * bytes / copy->bytes);
}

bool reef_staged_half_is_known(const struct reef_staged_half *half)
{
    return half->copy ? half->copy->downloads || half->copy->uploads : !half->buffer.address;
}

static struct copy *hold(struct copy *copy)
{
    copy->references++;
    return copy;
}

static void let_go(struct copy *copy)
{
    if (--copy->references == 0)
        g_free(copy);
}

static void clear_half(void *half)
{
    g_clear_pointer(&((struct reef_staged_half *)half)->copy, let_go);
}

uint64_t reef_staged_half_finish(struct reef_staged_half *half)
{
    const struct copy *copy = half->copy;
    uint64_t staged =
        copy && (half->departs ? copy->downloads : copy->uploads) ? 1 + share_of(copy, half->bytes) : 0;
    g_rc_box_release_full(half, clear_half);
    return staged;
}

static void add_sums(struct reef_staging_entry *sums, const struct reef_staging_entry *more)
{
    sums->count += more->count;
    sums->bytes += more->bytes;
    sums->copy_ns += more->copy_ns;
    sums->message_ns += more->message_ns;
}

static bool may_be_read(const struct reef_staged_half *arrival)
{
    return !arrival->copy && arrival->buffer.address;
}

static void drop_unread(struct reef_chains *chains, unsigned place)
{
    chains->unread[place] = chains->unread[--chains->unread_count];
}

static void forget(struct reef_chains *chains, struct reef_staged_half *arrival)
{
    if (!arrival)
        return;
    for (unsigned i = may_be_read(arrival) ? chains->unread_count : 0; i-- > 0;)
        if (chains->unread[i] == arrival)
            drop_unread(chains, i);
    struct reef_staged_half *departure = arrival->departure;
    struct reef_staging_entry chain = {1, departure ? departure->copy->bytes : 0, 0, arrival->message_ns};
    arrival->buffer.address = 0;
    uint64_t uploading = reef_staged_half_finish(arrival);
    uint64_t downloading = departure ? reef_staged_half_finish(departure) : 0;
    chain.copy_ns = uploading + downloading - 2;
    if (uploading && downloading)
        add_sums(&chains->collectives, &chain);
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

static struct copy *copy_with(struct reef_chains *chains, uint32_t correlation)
{
    struct copy *copy;
    EACH_NEWEST_FIRST (copy, chains->copies,
                       correlation > chains->highest_correlation ? 0 : chains->copy_count)
        if (copy->correlation == correlation)
            return copy;
    chains->highest_correlation = MAX(chains->highest_correlation, correlation);
    struct copy **oldest = &chains->copies[chains->copy_count++ % REMEMBERED];
    if (!*oldest || --(*oldest)->references > 0)
        *oldest = g_new(struct copy, 1);
    **oldest = (struct copy){.references = 1, .correlation = correlation};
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
    struct copy *copy = copy_with(chains, call->correlation);
    copy->written = written;
    copy->unsent_bytes = bytes;
    for (size_t i = 0; written.address && i < G_N_ELEMENTS(chains->unwritten); i++)
        if (overlap(written, (struct extent){chains->unwritten[i], 1}))
            chains->unwritten[i] = 0;
    for (unsigned i = read.address ? chains->unread_count : 0; i-- > 0;) {
        if (overlap(chains->unread[i]->buffer, read)) {
            chains->unread[i]->copy = hold(copy);
            drop_unread(chains, i);
        }
    }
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
    struct copy *copy = copy_with(chains, span->correlation);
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

static struct reef_staged_half *depart(struct reef_chains *chains, struct extent buffer, uint64_t receiver)
{
    uint64_t *unwritten = &chains->unwritten[reef_slot_of(buffer.address, UNWRITTEN_BITS)];
    if (!buffer.address || *unwritten == buffer.address)
        return NULL;
    struct copy *copy;
    EACH_NEWEST_FIRST (copy, chains->copies, chains->copy_count) {
        if (!overlap(copy->written, (struct extent){buffer.address, 1}))
            continue;
        if (!is_fresh(copy, receiver))
            return NULL;
        struct reef_staged_half *departure = g_rc_box_new(struct reef_staged_half);
        *departure =
            (struct reef_staged_half){hold(copy), MIN(buffer.bytes, copy->unsent_bytes), .departs = true};
        copy->unsent_bytes -= departure->bytes;
        return departure;
    }
    *unwritten = buffer.address;
    return NULL;
}

struct reef_staged_half *reef_chains_depart(struct reef_chains *chains, const struct reef_event *send)
{
    return depart(chains, host_buffer(send, true, send->field[REEF_MESSAGE_BYTES]),
                  send->field[REEF_MESSAGE_PEER]);
}

// The ring owns what this returns.
static struct reef_staged_half *arrive(struct reef_chains *chains, struct extent buffer, uint64_t bytes)
{
    if (!buffer.address)
        return NULL;
    for (unsigned i = chains->unread_count; i-- > 0;) {
        if (overlap(chains->unread[i]->buffer, buffer)) {
            chains->unread[i]->buffer.address = 0;
            drop_unread(chains, i);
        }
    }
    struct reef_staged_half **oldest = &chains->arrivals[chains->arrival_count++ % REMEMBERED];
    forget(chains, *oldest);
    *oldest = g_rc_box_new(struct reef_staged_half);
    **oldest = (struct reef_staged_half){.bytes = bytes, .buffer = buffer};
    return chains->unread[chains->unread_count++] = *oldest;
}

struct reef_staged_half *reef_chains_arrive(struct reef_chains *chains, const struct reef_event *receive)
{
    uint64_t bytes = receive->field[REEF_MESSAGE_BYTES];
    struct reef_staged_half *arrival = arrive(chains, host_buffer(receive, false, bytes), bytes);
    return arrival ? g_rc_box_acquire(arrival) : NULL;
}

// A collective's sizes count every pair of ranks, so they do not tell how long its buffers are.
void reef_chains_see_collective(struct reef_chains *chains, const struct reef_location_reader *reader,
                                const struct reef_event *event)
{
    struct reef_staged_half *departure =
        event->attribute_count > 0 ? depart(chains, host_buffer(event, true, UINT64_MAX), REEF_NONE) : NULL;
    struct reef_staged_half *arrival =
        departure ? arrive(chains, host_buffer(event, false, 1), UINT64_MAX) : NULL;
    if (arrival && chains->view && reef_view_has_time(chains->view, event->time)) {
        arrival->departure = departure;
        arrival->message_ns =
            reader->depth > 0 ? event->time - reader->stack[reader->depth - 1].entered_ns : 0;
    } else if (departure) {
        reef_staged_half_finish(departure);
    }
}

void reef_chains_finish(struct reef_chains *chains, struct reef_tape_writer *journal)
{
    for (uint64_t i = 0; i < MIN(chains->arrival_count, REMEMBERED); i++)
        forget(chains, chains->arrivals[i]);
    for (uint64_t i = 0; i < MIN(chains->copy_count, REMEMBERED); i++)
        let_go(chains->copies[i]);
    const struct reef_staging_entry *sums = &chains->collectives;
    if (sums->count > 0) {
        REEF_JOURNAL_HEAD(journal, REEF_ENTRY_STAGING, 0, 0);
        REEF_TAPE_WRITE(journal, struct reef_staging_entry, sums->count, sums->bytes, sums->copy_ns,
                        sums->message_ns);
    }
    g_free(chains);
}

void reef_add_staging(GHashTable *rows, enum reef_via via, uint32_t from, uint32_t to,
                      const struct reef_staging_entry *sums)
{
    add_sums(&((struct row *)reef_keyed_ensure(rows, REEF_KEY(via, from, to), sizeof(struct row)))->sums,
             sums);
}

void reef_report_staging(GHashTable *rows, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"via", REEF_COLUMN_WORD, "via"},       {"from", REEF_COLUMN_NUMBER, "from"},
        {"to", REEF_COLUMN_NUMBER, "to"},       {"count", REEF_COLUMN_COUNT, "count"},
        {"bytes", REEF_COLUMN_BYTES, "bytes"},  {"copy_ns", REEF_COLUMN_TIME, "copying"},
        {"mpi_ns", REEF_COLUMN_TIME, "in MPI"}, {"total_ns", REEF_COLUMN_TIME, "total"},
    };
    struct reef_table *table = reef_report_add(report, "staging", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows);
    for (const struct row *row; g_hash_table_iter_next(&each, (void **)&row, NULL);) {
        const struct reef_staging_entry *sums = &row->sums;
        REEF_ADD_ROW(table, REEF_T(reef_via_names[row->key.part[0]]), REEF_RANK_CELL(row->key.part[1]),
                     REEF_RANK_CELL(row->key.part[2]), REEF_N(sums->count), REEF_N(sums->bytes),
                     REEF_N(sums->copy_ns), REEF_N(sums->message_ns),
                     REEF_N(sums->copy_ns + sums->message_ns));
    }
    reef_table_gather(table);
    reef_table_sort(table, "bytes");
}
