// Reads each location's first event and its last chunk, and sets all times.
#include "archive/plain/import.h"

#include "archive/plain/decode.h"
#include "archive/progress.h"
#include "archive/relay.h"

#include <inttypes.h>

// On the archive's clock. Without events, the first lies after the last.
struct span {
    uint64_t first;
    uint64_t last;
};

struct survey {
    struct reef_import *import;
    struct span *spans; // by location
};

// What the owner has found out about one of the archive's locations.
struct finding {
    struct span span;
    uint64_t events;
    uint32_t is_cut;
    uint32_t lacks_definitions;
};

static void take_program(const struct reef_plain *plain, const struct reef_plain_location *location,
                         struct reef_raw_event *event, struct reef_process *process)
{
    if (event->type != REEF_PROGRAM_BEGIN || process->command->len > 0)
        return;
    uint64_t words = 1;
    for (uint64_t i = 0; i < words && !event->fields.failed; i++) {
        uint32_t word = reef_plain_id(plain, location, OTF2_MAPPING_STRING, reef_unpack(&event->fields, 4));
        if (word != REEF_NONE && !event->fields.failed)
            g_array_append_val(process->command, word);
        words += i == 0 ? reef_unpack(&event->fields, 4) : 0;
    }
    struct reef_event begin = {0};
    reef_plain_read_attributes(plain, location, event->attributes, &begin);
    process->pid = (uint32_t)reef_event_attribute(&begin, REEF_ATTRIBUTE_PROCESS_ID, 0);
}

static void take_exit(struct reef_raw_event *event, struct reef_process *process)
{
    uint64_t status = reef_unpack(&event->fields, 8);
    if (event->fields.failed || status == (uint64_t)OTF2_UNDEFINED_INT64)
        return;
    process->status.exit_status = status;
    process->status.stages |= REEF_STAGE_EXITED;
}

// Returns the number of the last event, or 0 if it meets none.
static uint64_t read_to_end(struct reef_cursor *cursor, struct reef_process *process, uint64_t *last_ticks)
{
    uint64_t events = 0;
    for (struct reef_raw_event event; reef_cursor_next(cursor, &event); events = cursor->events) {
        *last_ticks = MAX(*last_ticks, cursor->ticks);
        if (event.type == REEF_PROGRAM_END)
            take_exit(&event, process);
    }
    return events;
}

static uint64_t corrected(const struct reef_plain_location *location, uint64_t ticks)
{
    return location->offsets ? reef_plain_correct(location, &(guint){0}, ticks) : ticks;
}

static struct finding survey_events(const struct reef_plain *plain, struct reef_store_reader *reader,
                                    struct reef_process *process, const struct reef_plain_location *location)
{
    g_auto(reef_cursor) head;
    g_auto(reef_cursor) tail;
    reef_cursor_start(&head, reader, &plain->files, location->events);
    reef_cursor_start(&tail, reader, &plain->files, location->events);
    reef_cursor_skip_to_last_chunk(&tail);
    uint64_t last_ticks = 0;
    uint64_t events = read_to_end(&tail, process, &last_ticks);
    struct reef_raw_event first;
    struct span span = {UINT64_MAX, 0};
    if (reef_cursor_next(&head, &first)) {
        uint64_t first_ticks = head.ticks;
        take_program(plain, location, &first, process);
        if (events == 0) {
            events = read_to_end(&head, process, &last_ticks);
            events += events == 0;
        }
        span = (struct span){corrected(location, first_ticks),
                             corrected(location, MAX(first_ticks, last_ticks))};
    }
    // A location that claims no events needs no file.
    bool is_cut = location->events ? !tail.ended_well || tail.damaged_spans > 0 : location->is_cut;
    return (struct finding){span, events, is_cut, location->lacks_definitions};
}

static bool put_process(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                        GError **error)
{
    (void)context;
    (void)error;
    const struct reef_plain *plain = reading->trace->plain;
    struct reef_process *process = reef_process_at(reading->trace, index);
    for (uint32_t i = 0; i < process->location_count; i++) {
        for (const struct reef_plain_location *lane =
                 reef_plain_location_at(plain, process->first_location + i);
             lane; lane = lane->samples) {
            struct finding finding = survey_events(plain, reading->store, process, lane);
            REEF_PUT(parcel, finding);
        }
    }
    REEF_PUT(parcel, process->pid);
    REEF_PUT(parcel, process->status);
    reef_put_array(parcel, process->command);
    return true;
}

static void report_file(const struct reef_import *import, struct reef_process *process, uint64_t location,
                        const char *suffix, const char *kind, const char *trouble)
{
    const char *name = import->plain->store->name;
    g_autofree char *text =
        g_strdup_printf("%s/%" PRIu64 "%s %s", name ? name : REEF_STORED_NAME, location, suffix, trouble);
    reef_loader_add_loss(import->loader, (struct reef_loss){process->rank, kind, 1, text, true});
    process->loss_effects |= REEF_LOSS_HOLES;
}

static struct finding take_finding(const struct reef_import *import, struct reef_process *process,
                                   struct reef_plain_location *location, struct reef_bytes *bytes)
{
    struct finding finding;
    REEF_TAKE(bytes, finding);
    if (finding.lacks_definitions) {
        report_file(import, process, location->id, ".def", "damaged_definitions",
                    "is missing or damaged, so its location's names and times may be wrong");
        process->loss_effects |= REEF_LOSS_UNPAIRED;
    }
    location->is_cut = finding.is_cut;
    if (location->is_cut)
        report_file(import, process, location->id, ".evt", "damaged_events",
                    location->events ? "is cut short or damaged" : "is missing");
    if (location->events)
        process->stored_bytes += import->plain->files.are_packed
                                     ? location->events->end - location->events->start
                                     : location->events->size;
    return finding;
}

static bool take_process(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    (void)error;
    const struct survey *survey = context;
    const struct reef_import *import = survey->import;
    struct reef_process *process = reef_process_at(import->trace, index);
    for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
         id++) {
        struct reef_plain_location *location = reef_plain_location_at(import->plain, id);
        struct finding finding = take_finding(import, process, location, bytes);
        survey->spans[id] = finding.span;
        import->plain->events += finding.events;
        if (location->samples)
            take_finding(import, process, location->samples, bytes);
    }
    REEF_TAKE(bytes, process->pid);
    REEF_TAKE(bytes, process->status);
    reef_take_array(bytes, g_array_set_size(process->command, 0));
    return true;
}

static void survey_locations(struct reef_import *import, struct span *spans)
{
    const struct reef_trace *trace = import->trace;
    REEF_STAGE("Opening", REEF_PROGRESS_ITEMS, trace->processes->len);
    reef_plain_make_readable(trace, &REEF_WHOLE_VIEW, reef_own_processes(trace));
    reef_relay(&(struct reef_relay){trace, import->loader->threads, trace->processes->len, false,
                                    &(struct survey){import, spans}, put_process, .take = take_process},
               NULL);
}

static void set_clocks(struct reef_import *import, const struct span *spans)
{
    enum { NS_PER_SECOND = 1000000000 };
    const struct reef_otf2_definitions *definitions = import->definitions;
    struct reef_plain *plain = import->plain;
    struct reef_trace *trace = import->trace;
    uint64_t rate = definitions->ticks_per_second ? definitions->ticks_per_second : NS_PER_SECOND;
    reef_loader_add_loss(
        import->loader,
        (struct reef_loss){REEF_NONE, "no_clock", definitions->ticks_per_second == 0,
                           "the archive gives no rate for its clock; ticks count as nanoseconds", false});
    // Rounded up, so that a whole number of nanoseconds never comes out one short.
    plain->ns_per_tick = (((unsigned __int128)NS_PER_SECOND << 64) + rate - 1) / rate;
    uint64_t first = UINT64_MAX;
    for (guint i = 0; i < trace->locations->len; i++)
        first = MIN(first, spans[i].first);
    plain->first_ticks = definitions->first_ticks;
    if (definitions->first_ns > 0 && definitions->first_ns <= INT64_MAX && first != UINT64_MAX)
        trace->origin_ns = definitions->first_ns + reef_plain_ns(plain, first);
    plain->first_ticks = first;
    for (guint i = 0; i < trace->nodes->len; i++) {
        struct reef_clock *clock = reef_node_at(trace, i)->clock;
        reef_clock_add_reading(clock, &(struct reef_status){.realtime_ns = trace->origin_ns});
        reef_clock_fit(clock);
        reef_clock_set_origin(clock, trace->origin_ns);
    }
}

static void set_times(struct reef_import *import, struct reef_process *process, const struct span *spans)
{
    struct reef_trace *trace = import->trace;
    struct span all = {UINT64_MAX, 0};
    for (uint32_t i = 0; i < process->location_count; i++)
        all = (struct span){MIN(all.first, spans[i].first), MAX(all.last, spans[i].last)};
    for (uint32_t i = 0; i < process->location_count; i++) {
        struct reef_location *location = reef_location_at(trace, process->first_location + i);
        struct span span = i == 0 || spans[i].first > spans[i].last ? all : spans[i];
        location->begin_ns = span.first > span.last ? 0 : reef_plain_ns(import->plain, span.first);
        location->end_ns = MAX(location->begin_ns, reef_plain_ns(import->plain, span.last));
        location->last_ticks = location->end_ns;
    }
    process->begin_ns = reef_location_at(trace, process->first_location)->begin_ns;
    process->end_ns = process->status.ticks = reef_location_at(trace, process->first_location)->end_ns;
    trace->duration_ns = MAX(trace->duration_ns, process->end_ns);
    if (process->command->len == 0) {
        const char *creator = import->definitions->anchor.creator;
        g_autofree char *words =
            g_strdup_printf("(a program traced by %s)", creator[0] ? creator : "another tool");
        uint32_t stand_in = reef_loader_string(import->loader, words);
        g_array_append_val(process->command, stand_in);
    }
    reef_loader_share(import->loader, &process->command);
}

void reef_import_times(struct reef_import *import)
{
    g_autofree struct span *spans = g_new0(struct span, import->trace->locations->len);
    survey_locations(import, spans);
    set_clocks(import, spans);
    for (guint i = 0; i < import->trace->processes->len; i++) {
        struct reef_process *process = reef_process_at(import->trace, i);
        set_times(import, process, spans + process->first_location);
    }
}
