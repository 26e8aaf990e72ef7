#include "archive/plain/source.h"

#include "archive/plain/decode.h"

struct reef_plain_source *reef_plain_source_new(struct reef_reading *reading,
                                                const struct reef_location *location,
                                                struct reef_damage *damage)
{
    const struct reef_trace *trace = reading->trace;
    struct reef_plain_source *source = g_new(struct reef_plain_source, 1);
    *source = (struct reef_plain_source){
        .trace = trace,
        .plain = trace->plain,
        .location = location,
        .defined = reef_plain_location_at(trace->plain, (uint64_t)(location - reef_location_at(trace, 0))),
        .damage = damage,
        .is_shifted =
            reef_clock_shifts(reef_node_at(trace, reef_process_at(trace, location->process)->node)->clock),
        .frame = g_new0(struct reef_open_frame, 1),
    };
    reef_cursor_start(&source->cursor, reading->store, &trace->plain->files, source->defined->events);
    return source;
}

void reef_plain_source_free(struct reef_plain_source *source)
{
    reef_cursor_stop(&source->cursor);
    g_free(source->frame);
    g_free(source);
}

REEF_INLINE uint32_t read_id(const struct reef_plain_source *source, OTF2_MappingType kind,
                             struct reef_bytes *fields)
{
    uint64_t id = reef_unpack(fields, 4);
    return fields->failed ? REEF_NONE : reef_plain_id(source->plain, source->defined, kind, id);
}

static bool take_context(struct reef_plain_source *source, struct reef_raw_event *raw,
                         struct reef_event *event)
{
    uint32_t id = read_id(source, OTF2_MAPPING_CALLING_CONTEXT, &raw->fields);
    const struct reef_plain_context *context =
        id == REEF_NONE ? NULL : &g_array_index(source->plain->contexts, struct reef_plain_context, id);
    event->type = raw->type == REEF_CONTEXT_ENTER ? REEF_ENTER : REEF_LEAVE;
    event->site = context ? context->site : REEF_NONE;
    return reef_plain_take_region(source, context ? context->region : REEF_NONE, event->type == REEF_ENTER,
                                  event);
}

// Our counters are whole numbers, and never below 0.
static uint64_t whole_number(uint64_t type, uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    if (type == OTF2_TYPE_DOUBLE)
        return real > 0 ? (uint64_t)MIN(real + 0.5, 1e19) : 0;
    return type == OTF2_TYPE_INT64 && (int64_t)bits < 0 ? 0 : bits;
}

static bool take_value(struct reef_plain_source *source, uint32_t counter, struct reef_event *event)
{
    uint64_t type = reef_read_fixed(&source->values, 1);
    event->field[REEF_METRIC_COUNTER] = source->counter = counter;
    event->field[REEF_METRIC_VALUES] = 1;
    event->field[REEF_METRIC_TYPE] = OTF2_TYPE_UINT64;
    event->field[REEF_METRIC_VALUE] = whole_number(type, reef_unpack(&source->values, 8));
    source->values_left = source->values.failed ? 0 : source->values_left - 1;
    source->damage->frames += source->values.failed;
    return !source->values.failed;
}

static bool take_metric(struct reef_plain_source *source, struct reef_raw_event *raw,
                        struct reef_event *event)
{
    const struct reef_plain *plain = source->plain;
    uint32_t id = read_id(source, OTF2_MAPPING_METRIC, &raw->fields);
    uint32_t count = (uint32_t)reef_read_fixed(&raw->fields, 1);
    uint32_t here = (uint32_t)(source->defined - reef_plain_location_at(plain, 0));
    const struct reef_plain_metric *metric =
        id == REEF_NONE ? NULL : &g_array_index(plain->metrics, struct reef_plain_metric, id);
    if (!metric ||
        (metric->location != REEF_NONE &&
         reef_location_at(source->trace, metric->location)->process != source->location->process)) {
        source->damage->undefined++;
        return false;
    }
    source->values = raw->fields;
    source->values_left = MIN(count, metric->count);
    uint32_t first =
        metric->first_counter + (metric->location == REEF_NONE ? here * plain->counters_per_location : 0);
    return source->values_left > 0 && take_value(source, first, event);
}

static void begin_team(struct reef_plain_source *source, struct reef_raw_event *raw)
{
    uint32_t comm = read_id(source, OTF2_MAPPING_COMM, &raw->fields);
    uint32_t team = comm == REEF_NONE ? REEF_NONE : reef_plain_comm_at(source->plain, comm)->team;
    // Only the first thread knows how deeply it is nested itself, so all go by the communicator's ancestors.
    for (uint32_t level = 1; team != REEF_NONE && level < REEF_TEAM_LEVELS; level++) {
        comm = reef_comm_at(source->trace, comm)->parent;
        if (comm == REEF_NONE)
            break;
        team++;
    }
    source->teams[source->team_depth++ % REEF_TEAM_LEVELS] = team;
}

static bool take_other(struct reef_plain_source *source, const struct reef_raw_event *raw,
                       struct reef_event *event)
{
    if (!reef_record_layouts[raw->type]) {
        source->damage->unknown += raw->type > REEF_LAST_KNOWN_RECORD;
        return false;
    }
    enum reef_decoded outcome = reef_plain_read_fields(source->plain, source->defined, *raw, event->field);
    // EZTrace's threads belong to no communicator, and say nothing that the location does not.
    bool is_of_thread = raw->type >= REEF_THREAD_CREATE && raw->type <= REEF_THREAD_END;
    source->damage->undefined += outcome == REEF_DECODED_UNDEFINED && !is_of_thread;
    source->damage->frames += outcome == REEF_DECODED_GARBAGE;
    return outcome == REEF_DECODED_EVENT && reef_plain_complete(source, event);
}

REEF_INLINE bool take(struct reef_plain_source *source, struct reef_raw_event *raw, struct reef_event *event)
{
    event->type = raw->type;
    event->made_up = false;
    reef_event_drop_attributes(event);
    event->site = REEF_NONE;
    if (raw->attributes.at != raw->attributes.end)
        reef_plain_read_attributes(source->plain, source->defined, raw->attributes, event);
    switch (raw->type) {
    case REEF_ENTER:
    case REEF_LEAVE:
        return reef_plain_take_region(source, read_id(source, OTF2_MAPPING_REGION, &raw->fields),
                                      raw->type == REEF_ENTER, event);
    case REEF_CONTEXT_ENTER:
    case REEF_CONTEXT_LEAVE:
        return take_context(source, raw, event);
    case REEF_METRIC:
        return take_metric(source, raw, event);
    case REEF_TEAM_BEGIN:
        begin_team(source, raw);
        return false;
    case REEF_TEAM_END:
        source->team_depth -= source->team_depth > 0;
        return false;
    case REEF_PROGRAM_BEGIN: // the location's reader makes these two
    case REEF_PROGRAM_END:
    case REEF_OMP_FORK: // and these say nothing without records that we do not have
    case REEF_OMP_TASK_CREATE:
    case REEF_OMP_TASK_SWITCH:
    case REEF_OMP_TASK_COMPLETE:
        return false;
    default:
        return take_other(source, raw, event);
    }
}

static void finish(struct reef_plain_source *source)
{
    const struct reef_cursor *cursor = &source->cursor;
    if (source->has_ended || source->defined->is_cut || !source->defined->events)
        return;
    source->has_ended = true;
    source->damage->frames += cursor->damaged_spans > source->bridged_spans || !cursor->ended_well;
    if (cursor->damaged_spans == 0 && source->open_regions > 0)
        source->damage->unclosed += (uint64_t)source->open_regions;
}

struct reef_open_frame *reef_plain_source_next(struct reef_plain_source *source)
{
    struct reef_open_frame *frame = source->frame;
    struct reef_event *event = &frame->event;
    frame->follows_gap = false;
    if (source->values_left > 0) {
        reef_event_drop_attributes(event);
        if (take_value(source, source->counter + 1, event))
            return frame;
    }
    for (struct reef_raw_event raw; reef_cursor_next(&source->cursor, &raw);) {
        if (!take(source, &raw, event))
            continue;
        frame->ticks =
            reef_plain_time(source->plain, source->defined, &source->clock_piece, source->cursor.ticks);
        if (REEF_UNLIKELY(source->cursor.damaged_spans > source->bridged_spans)) {
            source->damage->frames += source->cursor.damaged_spans - source->bridged_spans;
            source->bridged_spans = source->cursor.damaged_spans;
            frame->follows_gap = true;
            frame->header.base_ticks = frame->ticks;
        }
        return frame;
    }
    finish(source);
    return NULL;
}
