#include "api/handles.h"

#include "archive/fields.h"
#include "archive/timeline.h"

struct reeftrace_events {
    const struct reef_trace *trace;
    struct reef_reading *reading;
    struct reef_timeline *timeline;
    struct reef_damage damage; // the table of losses tells of it
    const struct reef_location_reader *reader;
    const struct reef_event *event; // NULL before the first and after the last
    reeftrace_event_kind kind;
};

reeftrace_events *reeftrace_events_open(const reeftrace_trace *trace, int64_t first, int64_t count)
{
    if (first < 0 || count < 0 || count > reeftrace_locations(trace) - first)
        return NULL;
    reeftrace_events *events = g_new0(reeftrace_events, 1);
    events->trace = trace->trace;
    events->reading = reef_reading_new(trace->trace);
    events->timeline = reef_timeline_new(events->reading, (uint32_t)first, (uint32_t)count, &events->damage);
    reef_reading_close_file(events->reading);
    return events;
}

void reeftrace_events_close(reeftrace_events *events)
{
    if (!events)
        return;
    reef_timeline_free(events->timeline);
    reef_reading_free(events->reading);
    g_free(events);
}

static reeftrace_event_kind kind_of(const struct reef_trace *trace, const struct reef_event *event)
{
    switch (event->type) {
    case REEF_ENTER:
        return REEFTRACE_EVENT_ENTER;
    case REEF_LEAVE:
        return REEFTRACE_EVENT_LEAVE;
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        return REEFTRACE_EVENT_SEND;
    case REEF_MPI_RECV:
    case REEF_MPI_IRECV:
        return REEFTRACE_EVENT_RECEIVE;
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        return event->made_up ? REEFTRACE_EVENT_OTHER : REEFTRACE_EVENT_COLLECTIVE;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
        return reef_comm_of_window(trace, event->field[REEF_TRANSFER_WINDOW])->kind == REEF_COMM_GPU
                   ? REEFTRACE_EVENT_COPY
                   : REEFTRACE_EVENT_OTHER;
    case REEF_METRIC:
        return REEFTRACE_EVENT_COUNTER;
    default:
        return REEFTRACE_EVENT_OTHER;
    }
}

reeftrace_event_kind reeftrace_next(reeftrace_events *events)
{
    events->event = reef_timeline_next(events->timeline, &events->reader);
    reef_reading_close_file(events->reading); // a program may have one of these for every location
    if (events->trace->failure->message)
        events->event = NULL;
    return events->kind = events->event ? kind_of(events->trace, events->event) : REEFTRACE_EVENT_END;
}

int64_t reeftrace_event_time_ns(const reeftrace_events *events)
{
    return events->event ? reef_public_amount(events->event->time) : REEFTRACE_NONE;
}

int64_t reeftrace_event_location(const reeftrace_events *events)
{
    return events->event ? (int64_t)events->reader->id : REEFTRACE_NONE;
}

const char *reeftrace_event_name(const reeftrace_events *events)
{
    if (!events->event)
        return NULL;
    if (events->kind == REEFTRACE_EVENT_COUNTER)
        return reef_counter_at(events->trace, events->event->field[REEF_METRIC_COUNTER])->name;
    uint32_t depth = events->reader->depth + (events->kind == REEFTRACE_EVENT_LEAVE);
    return depth > 0 ? reef_region_at(events->trace, events->reader->stack[depth - 1].region)->name : NULL;
}

int64_t reeftrace_event_duration_ns(const reeftrace_events *events)
{
    if (events->kind != REEFTRACE_EVENT_LEAVE)
        return REEFTRACE_NONE;
    return reef_public_amount(events->reader->stack[events->reader->depth].inclusive_ns);
}

int64_t reeftrace_event_calls(const reeftrace_events *events)
{
    if (events->kind != REEFTRACE_EVENT_LEAVE)
        return REEFTRACE_NONE;
    return reef_public_amount(reef_event_attribute(events->event, REEF_ATTRIBUTE_CALLS, 1));
}

static bool is_message(const reeftrace_events *events)
{
    return events->kind == REEFTRACE_EVENT_SEND || events->kind == REEFTRACE_EVENT_RECEIVE;
}

int64_t reeftrace_event_peer(const reeftrace_events *events)
{
    _Static_assert((int)REEF_MESSAGE_COMM == (int)REEF_COLLECTIVE_COMM, "both name their communicator alike");
    if (!is_message(events) && events->kind != REEFTRACE_EVENT_COLLECTIVE)
        return REEFTRACE_NONE;
    const uint64_t *field = events->event->field;
    return reef_public_id(
        reef_comm_peer(reef_comm_at(events->trace, field[REEF_MESSAGE_COMM]), events->reader->process->rank,
                       is_message(events) ? field[REEF_MESSAGE_PEER] : field[REEF_COLLECTIVE_ROOT]));
}

int64_t reeftrace_event_tag(const reeftrace_events *events)
{
    return is_message(events) ? reef_public_id(events->event->field[REEF_MESSAGE_TAG]) : REEFTRACE_NONE;
}

int64_t reeftrace_event_bytes(const reeftrace_events *events)
{
    if (is_message(events))
        return reef_public_amount(events->event->field[REEF_MESSAGE_BYTES]);
    if (events->kind == REEFTRACE_EVENT_COPY)
        return reef_public_amount(events->event->field[REEF_TRANSFER_BYTES]);
    return events->kind == REEFTRACE_EVENT_COLLECTIVE
               ? reef_public_amount(events->event->field[REEF_COLLECTIVE_SENT])
               : REEFTRACE_NONE;
}

int64_t reeftrace_event_value(const reeftrace_events *events)
{
    return events->kind == REEFTRACE_EVENT_COUNTER
               ? reef_public_amount(events->event->field[REEF_METRIC_VALUE])
               : REEFTRACE_NONE;
}

static const struct reef_attribute *find_attribute(const reeftrace_events *events, const char *name)
{
    for (unsigned i = 0; events->event && i < events->event->attribute_count; i++)
        if (g_strcmp0(reef_attribute_names[events->event->attributes[i].id], name) == 0)
            return &events->event->attributes[i];
    return NULL;
}

int64_t reeftrace_event_number(const reeftrace_events *events, const char *attribute)
{
    const struct reef_attribute *found = find_attribute(events, attribute);
    if (!found || reef_is_reference(reef_field_of_type(found->type)))
        return REEFTRACE_NONE;
    return found->type == OTF2_TYPE_UINT64 ? reef_public_amount(found->value) : reef_public_id(found->value);
}

const char *reeftrace_event_text(const reeftrace_events *events, const char *attribute)
{
    const struct reef_attribute *found = find_attribute(events, attribute);
    if (found && found->type == OTF2_TYPE_REGION)
        return reef_region_at(events->trace, found->value)->name;
    return found && found->type == OTF2_TYPE_STRING ? reef_string_at(events->trace, found->value) : NULL;
}
