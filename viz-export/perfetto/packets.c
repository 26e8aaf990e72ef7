#include "viz-export/perfetto/packets.h"

#include "viz-export/perfetto/protobuf.h"

// The numbers of the fields in Perfetto's schema, message by message.
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum {
    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_LABEL = 8 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_DETAIL = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_VALUE = 30,
    EVENT_FLOW = 47,
    EVENT_ENDING_FLOW = 48
};
enum { DETAIL_KEY = 1, DETAIL_NUMBER = 3, DETAIL_TEXT = 6, DETAIL_ADDRESS = 7 };
enum interned { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_KEY = 3 };
enum { INTERNED_ID = 1, INTERNED_TEXT = 2 };

// And the values of its enums.
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };
enum { UNIT_BYTES = 3 };

enum { THE_SEQUENCE = 1, BUFFERED_BYTES = 64 << 10 };

static size_t open_packet(struct reef_packets *packets)
{
    size_t start = reef_pb_open(packets->buffer, TRACE_PACKET);
    reef_pb_number(packets->buffer, PACKET_SEQUENCE, THE_SEQUENCE);
    return start;
}

static void close_packet(struct reef_packets *packets, size_t start)
{
    reef_pb_close(packets->buffer, start);
    if (packets->buffer->len >= BUFFERED_BYTES)
        reef_packets_flush(packets);
}

struct reef_packets *reef_packets_new(FILE *out)
{
    struct reef_packets *packets = g_new(struct reef_packets, 1);
    *packets = (struct reef_packets){.out = out,
                                     .buffer = g_string_new(NULL),
                                     .details = g_string_new(NULL),
                                     .interned = g_string_new(NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(packets->ids); i++)
        packets->ids[i] = g_hash_table_new(NULL, NULL);
    size_t packet = open_packet(packets);
    reef_pb_number(packets->buffer, PACKET_FLAGS, STATE_CLEARED);
    close_packet(packets, packet);
    return packets;
}

void reef_packets_flush(struct reef_packets *packets)
{
    if (packets->out)
        fwrite(packets->buffer->str, 1, packets->buffer->len, packets->out);
    packets->bytes += packets->buffer->len;
    g_string_truncate(packets->buffer, 0);
}

void reef_packets_free(struct reef_packets *packets)
{
    g_string_free(packets->buffer, TRUE);
    g_string_free(packets->details, TRUE);
    g_string_free(packets->interned, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(packets->ids); i++)
        g_hash_table_unref(packets->ids[i]);
    g_free(packets);
}

static void move_into(GString *out, GString *fields)
{
    if (fields->len > 0)
        g_string_append_len(out, fields->str, (gssize)fields->len);
    fields->len = 0;
}

// `details` holds its fields.
static uint64_t describe_track(struct reef_packets *packets)
{
    size_t packet = open_packet(packets);
    size_t track = reef_pb_open(packets->buffer, PACKET_TRACK);
    reef_pb_number(packets->buffer, TRACK_ID, ++packets->tracks);
    move_into(packets->buffer, packets->details);
    reef_pb_close(packets->buffer, track);
    close_packet(packets, packet);
    return packets->tracks;
}

uint64_t reef_process_track(struct reef_packets *packets, uint32_t pid, const char *name, const char *host)
{
    size_t process = reef_pb_open(packets->details, TRACK_PROCESS);
    reef_pb_number(packets->details, PROCESS_PID, pid);
    reef_pb_text(packets->details, PROCESS_NAME, name);
    reef_pb_text(packets->details, PROCESS_LABEL, host);
    reef_pb_close(packets->details, process);
    return describe_track(packets);
}

uint64_t reef_thread_track(struct reef_packets *packets, uint32_t pid, uint32_t tid, const char *name)
{
    size_t thread = reef_pb_open(packets->details, TRACK_THREAD);
    reef_pb_number(packets->details, THREAD_PID, pid);
    reef_pb_number(packets->details, THREAD_TID, tid);
    reef_pb_text(packets->details, THREAD_NAME, name);
    reef_pb_close(packets->details, thread);
    return describe_track(packets);
}

uint64_t reef_slice_track(struct reef_packets *packets, uint64_t parent, const char *name)
{
    if (parent)
        reef_pb_number(packets->details, TRACK_PARENT, parent);
    reef_pb_text(packets->details, TRACK_NAME, name);
    return describe_track(packets);
}

uint64_t reef_counter_track(struct reef_packets *packets, uint64_t parent, const char *name, const char *unit)
{
    size_t counter = reef_pb_open(packets->details, TRACK_COUNTER);
    if (strcmp(unit, "bytes") == 0)
        reef_pb_number(packets->details, COUNTER_UNIT, UNIT_BYTES);
    else if (unit[0])
        reef_pb_text(packets->details, COUNTER_UNIT_NAME, unit);
    reef_pb_close(packets->details, counter);
    return reef_slice_track(packets, parent, name);
}

static uint64_t intern(struct reef_packets *packets, enum interned kind, const char *text)
{
    GHashTable *ids = packets->ids[kind - INTERNED_CATEGORY];
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, text));
    if (id == 0) {
        id = g_hash_table_size(ids) + 1;
        g_hash_table_insert(ids, (void *)text, GUINT_TO_POINTER(id));
        size_t entry = reef_pb_open(packets->interned, kind);
        reef_pb_number(packets->interned, INTERNED_ID, id);
        reef_pb_text(packets->interned, INTERNED_TEXT, text);
        reef_pb_close(packets->interned, entry);
    }
    return id;
}

static size_t open_detail(struct reef_packets *packets, const char *key)
{
    size_t start = reef_pb_open(packets->details, EVENT_DETAIL);
    reef_pb_number(packets->details, DETAIL_KEY, intern(packets, INTERNED_KEY, key));
    return start;
}

static void add_detail(struct reef_packets *packets, const char *key, unsigned field, uint64_t value)
{
    size_t detail = open_detail(packets, key);
    reef_pb_number(packets->details, field, value);
    reef_pb_close(packets->details, detail);
}

void reef_detail_number(struct reef_packets *packets, const char *key, uint64_t value)
{
    add_detail(packets, key, DETAIL_NUMBER, value);
}

void reef_detail_address(struct reef_packets *packets, const char *key, uint64_t value)
{
    add_detail(packets, key, DETAIL_ADDRESS, value);
}

void reef_detail_text(struct reef_packets *packets, const char *key, const char *text)
{
    size_t detail = open_detail(packets, key);
    reef_pb_text(packets->details, DETAIL_TEXT, text);
    reef_pb_close(packets->details, detail);
}

void reef_detail_flow(struct reef_packets *packets, uint64_t flow, bool ends)
{
    reef_pb_fixed(packets->details, ends ? EVENT_ENDING_FLOW : EVENT_FLOW, flow);
}

static void write_event(struct reef_packets *packets, enum event_type type, uint64_t track, uint64_t time_ns)
{
    GString *out = packets->buffer;
    size_t packet = open_packet(packets);
    reef_pb_number(out, PACKET_TIME, time_ns);
    reef_pb_number(out, PACKET_FLAGS, NEEDS_STATE);
    if (packets->interned->len > 0) {
        size_t interned = reef_pb_open(out, PACKET_INTERNED);
        move_into(out, packets->interned);
        reef_pb_close(out, interned);
    }
    size_t event = reef_pb_open(out, PACKET_EVENT);
    reef_pb_number(out, EVENT_TYPE, type);
    reef_pb_number(out, EVENT_TRACK, track);
    move_into(out, packets->details);
    reef_pb_close(out, event);
    close_packet(packets, packet);
    packets->events++;
}

static void detail_name(struct reef_packets *packets, const char *name, const char *category)
{
    reef_pb_number(packets->details, EVENT_NAME, intern(packets, INTERNED_NAME, name));
    reef_pb_number(packets->details, EVENT_CATEGORY, intern(packets, INTERNED_CATEGORY, category));
}

void reef_slice_begin(struct reef_packets *packets, uint64_t track, uint64_t time_ns, const char *name,
                      const char *category)
{
    detail_name(packets, name, category);
    write_event(packets, SLICE_BEGIN, track, time_ns);
}

void reef_slice_instant(struct reef_packets *packets, uint64_t track, uint64_t time_ns, const char *name,
                        const char *category)
{
    detail_name(packets, name, category);
    write_event(packets, INSTANT, track, time_ns);
}

void reef_slice_end(struct reef_packets *packets, uint64_t track, uint64_t time_ns)
{
    write_event(packets, SLICE_END, track, time_ns);
}

void reef_counter_value(struct reef_packets *packets, uint64_t track, uint64_t time_ns, uint64_t value)
{
    reef_pb_number(packets->details, EVENT_VALUE, value);
    write_event(packets, COUNTER, track, time_ns);
}
