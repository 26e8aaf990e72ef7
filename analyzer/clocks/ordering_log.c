#include "analyzer/clocks/orderings.h"

#include "archive/nameless_file.h"

// The log is a row of numbers, in chunks of one size. An entry starts with its count of nodes, or with 0 for
// an ordering. A small log never leaves memory.
enum { CHUNK_SIZE = 1 << 20, CHUNK_FULL = CHUNK_SIZE - REEF_PACKED_MAX };

struct reef_ordering_log {
    const struct reef_trace *trace;
    unsigned threads;
    const struct reef_ordering_visitor *visitor;
    bool is_written;
    bool has_failed;
    uint64_t entries;
    FILE *file;
    uint64_t last_ns;
    size_t position;
    uint8_t chunk[CHUNK_SIZE];
};

struct reef_ordering_log *reef_ordering_log_new(const struct reef_trace *trace, unsigned threads)
{
    struct reef_ordering_log *log = g_new0(struct reef_ordering_log, 1);
    log->trace = trace;
    log->threads = threads;
    return log;
}

void reef_ordering_log_free(struct reef_ordering_log *log)
{
    g_clear_pointer(&log->file, fclose);
    g_free(log);
}

static void write_chunk(struct reef_ordering_log *log)
{
    log->position = 0;
    if (log->has_failed)
        return;
    if (!log->file)
        log->file = reef_open_nameless_file();
    log->has_failed =
        !log->file || fwrite(log->chunk, CHUNK_SIZE, 1, log->file) != 1 || fflush(log->file) != 0;
    if (log->has_failed)
        g_clear_pointer(&log->file, fclose);
}

static void put(struct reef_ordering_log *log, uint64_t number)
{
    if (log->position > CHUNK_FULL)
        write_chunk(log);
    log->position = (size_t)(reef_pack(log->chunk + log->position, number) - log->chunk);
}

static uint64_t get(struct reef_ordering_log *log)
{
    if (log->position > CHUNK_FULL) {
        log->has_failed |= fread(log->chunk, CHUNK_SIZE, 1, log->file) != 1;
        log->position = 0;
    }
    struct reef_bytes bytes = {log->chunk + log->position, log->chunk + CHUNK_SIZE, false};
    uint64_t number = log->has_failed ? 0 : reef_unpack(&bytes, sizeof number);
    log->position = (size_t)(bytes.at - log->chunk);
    return number;
}

// As the difference from the time before, with the sign in the lowest bit.
static void put_time(struct reef_ordering_log *log, uint64_t ns)
{
    uint64_t difference = ns - log->last_ns;
    put(log, difference << 1 ^ -(difference >> 63));
    log->last_ns = ns;
}

static uint64_t get_time(struct reef_ordering_log *log)
{
    uint64_t number = get(log);
    return log->last_ns += number >> 1 ^ -(number & 1);
}

static void write_ordering(void *context, const struct reef_ordering *ordering)
{
    struct reef_ordering_log *log = context;
    log->entries++;
    put(log, 0);
    put(log, ordering->from);
    put(log, ordering->to);
    put_time(log, ordering->sent_ns);
    put_time(log, ordering->received_ns);
    put(log, ordering->was_awaited);
    log->visitor->see_ordering(log->visitor->context, ordering);
}

static void read_ordering(struct reef_ordering_log *log)
{
    struct reef_ordering ordering;
    ordering.from = (uint32_t)get(log);
    ordering.to = (uint32_t)get(log);
    ordering.sent_ns = get_time(log);
    ordering.received_ns = get_time(log);
    ordering.was_awaited = get(log);
    log->visitor->see_ordering(log->visitor->context, &ordering);
}

static void write_meeting(void *context, const struct reef_attendance *nodes, uint32_t count)
{
    struct reef_ordering_log *log = context;
    log->entries++;
    put(log, count);
    for (uint32_t i = 0; i < count; i++) {
        put(log, nodes[i].node);
        put_time(log, nodes[i].entered_ns);
        put_time(log, nodes[i].left_ns);
        put(log, nodes[i].was_awaited);
    }
    log->visitor->see_meeting(log->visitor->context, nodes, count);
}

static void read_meeting(struct reef_ordering_log *log, struct reef_attendance *nodes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].node = (uint32_t)get(log);
        nodes[i].entered_ns = get_time(log);
        nodes[i].left_ns = get_time(log);
        nodes[i].was_awaited = get(log);
    }
    log->visitor->see_meeting(log->visitor->context, nodes, count);
}

static void replay(struct reef_ordering_log *log)
{
    g_autofree struct reef_attendance *nodes = g_new(struct reef_attendance, log->trace->nodes->len);
    log->last_ns = 0;
    log->position = log->file ? CHUNK_SIZE : 0;
    if (log->file)
        rewind(log->file);
    for (uint64_t entry = 0; entry < log->entries && !log->has_failed; entry++) {
        uint32_t count = (uint32_t)get(log);
        if (count > 0)
            read_meeting(log, nodes, count);
        else
            read_ordering(log);
    }
}

void reef_ordering_log_visit(struct reef_ordering_log *log, const struct reef_ordering_visitor *visitor)
{
    log->visitor = visitor;
    if (!log->is_written) {
        reef_read_orderings(log->trace, log->threads,
                            &(struct reef_ordering_visitor){log, write_ordering, write_meeting});
        if (log->file)
            write_chunk(log);
        log->is_written = true;
        return;
    }
    if (!log->has_failed)
        replay(log);
    if (log->has_failed)
        reef_read_orderings(log->trace, log->threads, visitor);
}
