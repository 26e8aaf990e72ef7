#include "analyzer/clocks/orderings.h"
#include "analyzer/store/time_steps.h"
#include "archive/nameless_file.h"

// Each lane has a row of numbers, in chunks of one size. An entry starts with its count of nodes, or for an
// ordering with whether it was awaited. A small log never leaves memory.
enum { CHUNK_SIZE = 256 << 10, CHUNK_FULL = CHUNK_SIZE - 5 * REEF_PACKED_MAX };

struct lane {
    const struct reef_ordering_visitor *visitor;
    bool has_failed;
    uint64_t entries;
    FILE *file;
    uint64_t last_ns;
    uint8_t *end;      // while it is written
    const uint8_t *at; // while it is read
    uint8_t chunk[CHUNK_SIZE];
};

struct reef_ordering_log {
    const struct reef_trace *trace;
    struct reef_team *team;
    enum { UNWRITTEN, WRITTEN, FAILED } state;
    struct lane *lanes;
};

struct reef_ordering_log *reef_ordering_log_new(const struct reef_trace *trace, struct reef_team *team)
{
    struct reef_ordering_log *log = g_new(struct reef_ordering_log, 1);
    *log = (struct reef_ordering_log){trace, team, UNWRITTEN, g_new0(struct lane, team->lanes)};
    return log;
}

void reef_ordering_log_free(struct reef_ordering_log *log)
{
    for (unsigned i = 0; i < log->team->lanes; i++)
        g_clear_pointer(&log->lanes[i].file, fclose);
    g_free(log->lanes);
    g_free(log);
}

struct reef_team *reef_ordering_log_team(const struct reef_ordering_log *log)
{
    return log->team;
}

static void write_chunk(struct lane *lane)
{
    lane->end = lane->chunk;
    if (lane->has_failed)
        return;
    if (!lane->file)
        lane->file = reef_open_nameless_file();
    lane->has_failed = !lane->file || (uint64_t)ftello(lane->file) + CHUNK_SIZE > reef_largest_file() ||
                       fwrite(lane->chunk, CHUNK_SIZE, 1, lane->file) != 1 || fflush(lane->file) != 0;
    if (lane->has_failed)
        g_clear_pointer(&lane->file, fclose);
}

// For up to five numbers.
static uint8_t *room(struct lane *lane)
{
    if (lane->end > lane->chunk + CHUNK_FULL)
        write_chunk(lane);
    return lane->end;
}

// The same for reading. False if it fails.
REEF_INLINE bool fetch(struct lane *lane)
{
    if (lane->at > lane->chunk + CHUNK_FULL) {
        lane->has_failed |= !lane->file || fread(lane->chunk, CHUNK_SIZE, 1, lane->file) != 1;
        lane->at = lane->chunk;
    }
    return !lane->has_failed;
}

static void write_ordering(void *context, const struct reef_ordering *ordering)
{
    struct lane *lane = context;
    uint8_t *out = reef_pack(room(lane), ordering->was_awaited);
    out = reef_pack(reef_pack(out, ordering->from), ordering->to);
    out = reef_pack_time(out, &lane->last_ns, ordering->sent_ns);
    lane->end = reef_pack_time(out, &lane->last_ns, ordering->received_ns);
    lane->entries++;
    lane->visitor->see_ordering(lane->visitor->context, ordering);
}

// The chunk has room for the longest entry.
REEF_INLINE uint64_t take_number(const uint8_t **at)
{
    const uint8_t *size = *at;
    *at += 1 + *size;
    return reef_load_bytes(size + 1, *size);
}

static void read_ordering(struct lane *lane, bool was_awaited)
{
    const uint8_t *at = lane->at;
    struct reef_ordering ordering = {.was_awaited = was_awaited};
    ordering.from = (uint32_t)take_number(&at);
    ordering.to = (uint32_t)take_number(&at);
    ordering.sent_ns = reef_step_by(&lane->last_ns, take_number(&at));
    ordering.received_ns = reef_step_by(&lane->last_ns, take_number(&at));
    lane->at = at;
    lane->visitor->see_ordering(lane->visitor->context, &ordering);
}

static void write_meeting(void *context, const struct reef_attendance *nodes, uint32_t count)
{
    struct lane *lane = context;
    lane->end = reef_pack(room(lane), count);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t *out = reef_pack(reef_pack(room(lane), nodes[i].node), nodes[i].was_awaited);
        out = reef_pack_time(out, &lane->last_ns, nodes[i].entered_ns);
        lane->end = reef_pack_time(out, &lane->last_ns, nodes[i].left_ns);
    }
    lane->entries++;
    lane->visitor->see_meeting(lane->visitor->context, nodes, count);
}

static void read_meeting(struct lane *lane, struct reef_attendance *nodes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!fetch(lane))
            return;
        nodes[i].node = (uint32_t)take_number(&lane->at);
        nodes[i].was_awaited = (uint32_t)take_number(&lane->at);
        nodes[i].entered_ns = reef_step_by(&lane->last_ns, take_number(&lane->at));
        nodes[i].left_ns = reef_step_by(&lane->last_ns, take_number(&lane->at));
    }
    lane->visitor->see_meeting(lane->visitor->context, nodes, count);
}

static void replay(void *context, unsigned index)
{
    const struct reef_ordering_log *log = context;
    struct lane *lane = &log->lanes[index];
    g_autofree struct reef_attendance *nodes = g_new(struct reef_attendance, log->trace->nodes->len);
    lane->last_ns = 0;
    lane->at = lane->chunk + (lane->file ? CHUNK_SIZE : 0);
    if (lane->file)
        rewind(lane->file);
    for (uint64_t entry = 0; entry < lane->entries && fetch(lane); entry++) {
        uint32_t count = (uint32_t)take_number(&lane->at);
        if (count > 1)
            read_meeting(lane, nodes, count);
        else
            read_ordering(lane, count);
    }
}

static void record(struct reef_ordering_log *log)
{
    g_autofree struct reef_ordering_visitor *writers = g_new(struct reef_ordering_visitor, log->team->lanes);
    for (unsigned i = 0; i < log->team->lanes; i++) {
        log->lanes[i].end = log->lanes[i].chunk;
        writers[i] = (struct reef_ordering_visitor){&log->lanes[i], write_ordering, write_meeting};
    }
    reef_read_orderings(log->trace, log->team, writers);
    for (unsigned i = 0; i < log->team->lanes; i++)
        if (log->lanes[i].file)
            write_chunk(&log->lanes[i]);
}

bool reef_ordering_log_visit(struct reef_ordering_log *log, const struct reef_ordering_visitor *visitors)
{
    if (log->state == FAILED) {
        reef_read_orderings(log->trace, log->team, visitors);
        return true;
    }
    for (unsigned i = 0; i < log->team->lanes; i++)
        log->lanes[i].visitor = &visitors[i];
    bool is_first = log->state == UNWRITTEN;
    if (is_first)
        record(log);
    else
        reef_team_run(log->team, replay, log);
    uint64_t failures = 0;
    for (unsigned i = 0; i < log->team->lanes; i++)
        failures += log->lanes[i].has_failed;
    reef_crew_sum(&failures, 1);
    log->state = failures ? FAILED : WRITTEN;
    return is_first || !failures;
}
