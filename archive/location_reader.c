#include "archive/location_reader.h"

#include "archive/quick_decode.h"
#include "archive/view.h"

#include <otf2/OTF2_Events.h>

// A Leave that does not match the innermost region looks this far for its Enter.
enum { NESTING_SEARCH = 64 };

struct reef_window_edges {
    enum { BEFORE, OPENING, WITHIN, AFTER } stage;
    uint32_t open_at_start;
    struct reef_event last_enter; // before the window, for its attributes
};

static void enter_window(struct reef_location_reader *reader, const struct reef_view *view)
{
    reader->edges = g_new0(struct reef_window_edges, 1);
    reader->begun = reader->ended = true;
    if (reader->location->end_ns < view->from_ns || reader->location->begin_ns > view->until_ns)
        reader->edges->stage = AFTER;
    else
        reef_frame_merge_skip(&reader->merge, reader->clock, view->from_ns);
}

struct reef_location_reader *reef_location_reader_new(struct reef_reading *reading, uint32_t location,
                                                      struct reef_damage *damage)
{
    struct reef_location_reader *reader = g_new0(struct reef_location_reader, 1);
    reader->trace = reading->trace;
    reader->id = location;
    reader->location = reef_location_at(reader->trace, location);
    reader->process = reef_process_at(reader->trace, reader->location->process);
    reader->place = location - reader->process->first_location;
    reader->kind = reader->location->kind;
    reader->regions = reef_region_at(reader->trace, 0);
    reader->clock = reef_node_at(reader->trace, reader->process->node)->clock;
    reader->now = reader->location->begin_ns;
    reader->begun = reader->ended = location != reader->process->first_location;
    reader->thread_comm = REEF_NONE;
    reef_frame_merge_start(&reader->merge, reading, reader->location, damage);
    if (reef_view_has_window(reef_view_of(reader->trace)))
        enter_window(reader, reader->trace->view);
    return reader;
}

void reef_location_reader_free(struct reef_location_reader *reader)
{
    reef_frame_merge_stop(&reader->merge);
    g_free(reader->edges);
    g_free(reader->arguments);
    g_free(reader->stack);
    g_free(reader);
}

static struct reef_event *make_up(struct reef_location_reader *reader, enum reef_record type,
                                  uint64_t first_field)
{
    struct reef_event *event = &reader->made;
    event->time = reader->now;
    event->type = type;
    event->made_up = true;
    reef_event_drop_attributes(event);
    event->tail_size = 0;
    event->site = REEF_NONE;
    event->field[0] = first_field;
    return event;
}

static struct reef_event *begin_program(struct reef_location_reader *reader)
{
    const GArray *command = reader->process->command;
    struct reef_event *event = make_up(reader, REEF_PROGRAM_BEGIN, g_array_index(command, uint32_t, 0));
    event->field[1] = command->len - 1;
    uint8_t *out = reader->arguments = g_malloc((size_t)command->len * REEF_PACKED_MAX);
    for (guint i = 1; i < command->len; i++)
        out = reef_pack(out, g_array_index(command, uint32_t, i));
    event->tail = reader->arguments;
    event->tail_size = (uint32_t)(out - reader->arguments);
    reef_event_put(
        event, (struct reef_attribute){REEF_ATTRIBUTE_PROCESS_ID, OTF2_TYPE_UINT64, reader->process->pid});
    reader->begun = true;
    return event;
}

REEF_INLINE struct reef_event *push(struct reef_location_reader *reader, struct reef_event *event)
{
    struct reef_open_region *open = &reader->stack[reader->depth++];
    open->region = (uint32_t)event->field[REEF_REGION_FIELD];
    open->site = event->site;
    open->entered_ns = event->time;
    open->nested_ns = 0;
    event->family = (uint8_t)(open->family = reader->regions[open->region].family);
    return event;
}

static struct reef_event *enter(struct reef_location_reader *reader, struct reef_event *event)
{
    if (reader->depth == reader->capacity) {
        reader->capacity = MIN(MAX(4, 2 * reader->capacity), REEF_MAX_DEPTH);
        reader->stack = g_renew(struct reef_open_region, reader->stack, reader->capacity);
    }
    return push(reader, event);
}

REEF_INLINE struct reef_event *pop(struct reef_location_reader *reader, struct reef_event *event)
{
    struct reef_open_region *left = &reader->stack[--reader->depth];
    left->inclusive_ns = event->time - left->entered_ns;
    left->exclusive_ns = left->inclusive_ns - left->nested_ns;
    if (reader->depth > 0)
        left[-1].nested_ns += left->inclusive_ns;
    event->family = (uint8_t)left->family;
    return event;
}

static struct reef_event *leave(struct reef_location_reader *reader, struct reef_event *event)
{
    reader->in_transfer = false;
    pop(reader, event);
    if (!reef_event_has(event, REEF_ATTRIBUTE_INSIDE))
        return event;
    // Between collapsed polls the caller runs, and other kinds of poll.
    struct reef_open_region *left = &reader->stack[reader->depth];
    uint64_t *inside = &event->attributes[event->attribute_places[REEF_ATTRIBUTE_INSIDE]].value;
    *inside = MIN(reef_clock_duration(reader->clock, *inside), left->exclusive_ns);
    if (reader->depth > 0)
        left[-1].nested_ns -= left->exclusive_ns - *inside;
    left->inclusive_ns = left->exclusive_ns = *inside;
    return event;
}

// One step towards closing the innermost region.
static struct reef_event *close_innermost(struct reef_location_reader *reader)
{
    if (reader->collective_end) {
        struct reef_event *event = make_up(reader, reader->collective_end, 0);
        memcpy(event->field, reader->collective, sizeof event->field);
        reader->collective_end = 0;
        reader->in_collective = false;
        return event;
    }
    return leave(reader, make_up(reader, REEF_LEAVE, reader->stack[reader->depth - 1].region));
}

// Where the last frames are missing, the open calls did not really last to the end.
static bool is_cut_short(const struct reef_location_reader *reader)
{
    return reader->merge.gap_ahead || (reader->process->may_lack_tail && !reader->merge.ends_live);
}

static struct reef_event *finish(struct reef_location_reader *reader)
{
    if (reader->depth > 0 && is_cut_short(reader))
        return close_innermost(reader);
    reader->finishing = true;
    reader->now = MAX(reader->now, reader->location->end_ns);
    if (reader->depth > 0)
        return close_innermost(reader);
    if (reader->thread_comm != REEF_NONE) {
        struct reef_event *event = make_up(reader, REEF_THREAD_END, reader->thread_comm);
        event->field[1] = reader->location->was_joined ? reader->location->local_id : OTF2_UNDEFINED_UINT64;
        reader->thread_comm = REEF_NONE;
        return event;
    }
    if (reader->ended)
        return NULL;
    reader->ended = true;
    const struct reef_status *status = &reader->process->status;
    bool exited = status->stages & REEF_STAGE_EXITED;
    return make_up(reader, REEF_PROGRAM_END, exited ? status->exit_status : (uint64_t)OTF2_UNDEFINED_INT64);
}

static uint32_t region_or_lost(const struct reef_location_reader *reader, uint64_t region)
{
    return region == REEF_NONE ? reader->trace->lost_region : (uint32_t)region;
}

REEF_INLINE uint64_t time_of(struct reef_location_reader *reader, uint64_t ticks)
{
    uint64_t time = reef_clock_convert(reader->clock, &reader->piece, ticks);
    if (REEF_UNLIKELY(time < reader->now || time > reader->location->end_ns)) {
        reader->merge.damage->misplaced++;
        return reader->now;
    }
    return time;
}

// Closes what was open before the gap, then opens what the frame says was open after it.
static struct reef_event *bridge_gap(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (!reader->reopening) {
        if (reader->depth > 0)
            return close_innermost(reader);
        reader->reopening = true;
        reader->gaps++;
        uint64_t base_ns = reef_clock_ns(reader->clock, frame->header.base_ticks);
        reader->now = CLAMP(base_ns, reader->now, MAX(reader->now, reader->location->end_ns));
    }
    if (reef_bytes_left(&frame->stated) > 0) {
        reef_read_fixed(&frame->stated, 1);
        uint32_t region =
            reef_map_id(&reader->process->maps[REEF_REF_REGION], reef_unpack(&frame->stated, 4));
        return enter(reader, make_up(reader, REEF_ENTER, region_or_lost(reader, region)));
    }
    reader->reopening = frame->follows_gap = false;
    return NULL;
}

static bool is_open(const struct reef_location_reader *reader, uint64_t region)
{
    for (uint32_t i = 0; i < MIN(reader->depth, NESTING_SEARCH); i++)
        if (reader->stack[reader->depth - 1 - i].region == region)
            return true;
    return false;
}

// Remembers how to end a collective operation, in case its own end never comes. False if nothing can end it,
// because the definition of its communicator or window is lost.
static bool begin_collective(struct reef_location_reader *reader, const struct reef_event *event)
{
    uint64_t operation = reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, OTF2_COLLECTIVE_OP_BARRIER);
    uint64_t comm = reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
    uint64_t window = reef_event_attribute(event, REEF_ATTRIBUTE_WINDOW, REEF_NONE);
    if (event->type == REEF_MPI_COLLECTIVE_BEGIN && comm != REEF_NONE) {
        uint64_t fields[REEF_MAX_FIELDS] = {operation, comm,
                                            reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE)};
        memcpy(reader->collective, fields, sizeof fields);
        reader->collective_end = REEF_MPI_COLLECTIVE_END;
    } else if (event->type == REEF_RMA_COLLECTIVE_BEGIN && window != REEF_NONE) {
        uint64_t fields[REEF_MAX_FIELDS] = {operation, OTF2_RMA_SYNC_LEVEL_NONE, window, REEF_NONE};
        memcpy(reader->collective, fields, sizeof fields);
        reader->collective_end = REEF_RMA_COLLECTIVE_END;
    } else if (reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, REEF_NONE) != REEF_NONE) {
        reader->merge.damage->undefined++;
        return false;
    }
    return true;
}

// Copies name the thread that asked for them by its local id. OTF2 wants its place among the locations.
static void resolve_copy_partner(const struct reef_location_reader *reader, struct reef_event *event)
{
    if (reef_comm_of_window(reader->trace, event->field[REEF_TRANSFER_WINDOW])->kind == REEF_COMM_GPU)
        event->field[REEF_TRANSFER_REMOTE] =
            reef_location_index(reader->trace, reader->process, event->field[REEF_TRANSFER_REMOTE]);
}

static struct reef_event *take_enter(struct reef_location_reader *reader, struct reef_event *event)
{
    if (reader->depth == REEF_MAX_DEPTH) {
        reader->too_deep++;
        reader->merge.damage->misplaced++;
        return NULL;
    }
    event->field[REEF_REGION_FIELD] = region_or_lost(reader, event->field[REEF_REGION_FIELD]);
    return enter(reader, event);
}

static bool is_posix_call(const struct reef_location_reader *reader, uint64_t region)
{
    return reef_region_at(reader->trace, region)->family == REEF_FAMILY_IO;
}

// A POSIX call holds nothing but its operation. Whatever else comes is from a signal handler, or follows a
// longjmp out of one, so it ends the region. Should the call return after all, its Leave counts it.
static struct reef_event *interrupt_transfer(struct reef_location_reader *reader,
                                             struct reef_open_frame *frame)
{
    struct reef_event *event = make_up(reader, REEF_LEAVE, reader->stack[reader->depth - 1].region);
    reef_event_put(event, (struct reef_attribute){REEF_ATTRIBUTE_CALLS, OTF2_TYPE_UINT64, 0});
    reader->held = frame;
    return leave(reader, event);
}

static struct reef_event *take_leave(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    struct reef_event *event = &frame->event;
    uint32_t region = region_or_lost(reader, event->field[REEF_REGION_FIELD]);
    event->field[REEF_REGION_FIELD] = region;
    if (reader->too_deep > 0) {
        reader->too_deep--;
        return NULL;
    }
    if (reader->depth > 0 && reader->stack[reader->depth - 1].region == region) {
        bool ends_mpi_call =
            reader->collective_end && reef_region_at(reader->trace, region)->paradigm == OTF2_PARADIGM_MPI;
        if (!ends_mpi_call)
            return leave(reader, event);
    } else if (is_posix_call(reader, region) && reader->depth < REEF_MAX_DEPTH) {
        reader->held = frame;
        return enter(reader, make_up(reader, REEF_ENTER, region));
    } else if (!is_open(reader, region)) {
        reader->merge.damage->misplaced++;
        return NULL;
    }
    reader->held = frame;
    return close_innermost(reader);
}

// Returns the frame's event or a made-up one, or NULL to drop it.
static struct reef_event *take(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    struct reef_event *event = &frame->event;
    event->time = reader->now = time_of(reader, frame->ticks);
    if (REEF_UNLIKELY(reader->in_transfer) && event->type != REEF_IO_OPERATION_COMPLETE &&
        event->type != REEF_IO_OPERATION_CANCELLED)
        return interrupt_transfer(reader, frame);
    switch (event->type) {
    case REEF_IO_OPERATION_BEGIN:
        reader->in_transfer =
            reader->depth > 0 && is_posix_call(reader, reader->stack[reader->depth - 1].region);
        break;
    case REEF_IO_OPERATION_COMPLETE:
    case REEF_IO_OPERATION_CANCELLED:
        reader->in_transfer = false;
        break;
    case REEF_ENTER:
        return take_enter(reader, event);
    case REEF_LEAVE:
        return take_leave(reader, frame);
    case REEF_MPI_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_BEGIN:
        if (!begin_collective(reader, event))
            return NULL;
        reader->in_collective = true;
        break;
    case REEF_MPI_COLLECTIVE_END:
    case REEF_RMA_COLLECTIVE_END:
        if (!reader->in_collective) { // its beginning went with a lost frame
            reader->in_collective = true;
            reader->held = frame;
            return make_up(reader, event->type - 1, 0);
        }
        reader->in_collective = false;
        reader->collective_end = 0;
        break;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
        resolve_copy_partner(reader, event);
        break;
    case REEF_THREAD_BEGIN:
        reader->thread_comm = (uint32_t)event->field[0];
        break;
    case REEF_THREAD_END:
        reader->thread_comm = REEF_NONE;
        break;
    case REEF_BUFFER_FLUSH:
        event->field[0] =
            CLAMP(reef_clock_ns(reader->clock, event->field[0]), reader->now, reader->location->end_ns);
        break;
    default:
        break;
    }
    return event;
}

// NULL to drop it.
static struct reef_event *step(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    struct reef_event *event = REEF_UNLIKELY(frame->follows_gap) ? bridge_gap(reader, frame) : NULL;
    if (!event)
        return take(reader, frame);
    reader->held = frame;
    return event;
}

REEF_INLINE struct reef_open_frame *next_frame(struct reef_location_reader *reader)
{
    return reader->held ? g_steal_pointer(&reader->held) : reef_frame_merge_next(&reader->merge);
}

static void come_to_window(struct reef_location_reader *reader)
{
    struct reef_window_edges *edges = reader->edges;
    uint64_t from_ns = reader->trace->view->from_ns;
    struct reef_open_frame *frame;
    while ((frame = next_frame(reader))) {
        uint64_t ticks = frame->follows_gap ? frame->header.base_ticks : frame->ticks;
        if (reef_clock_convert(reader->clock, &reader->piece, ticks) >= from_ns)
            break;
        reader->held = frame->follows_gap ? frame : NULL;
        const struct reef_event *event = reader->held ? bridge_gap(reader, frame) : take(reader, frame);
        if (event && event->type == REEF_ENTER)
            edges->last_enter = *event;
    }
    reader->held = frame;
    reader->gaps = 0;
    reader->now = MAX(reader->now, from_ns);
    edges->open_at_start = frame || !is_cut_short(reader) ? reader->depth : 0;
    reader->depth = 0;
    edges->stage = OPENING;
}

static struct reef_event *open_again(struct reef_location_reader *reader)
{
    const struct reef_open_region *open = &reader->stack[reader->depth];
    struct reef_event *event = &reader->edges->last_enter;
    if (event->type != REEF_ENTER || event->time != open->entered_ns || event->field[0] != open->region)
        event = make_up(reader, REEF_ENTER, open->region);
    event->time = reader->now;
    event->site = open->site;
    return enter(reader, event);
}

static struct reef_event *next_in_window(struct reef_location_reader *reader)
{
    struct reef_window_edges *edges = reader->edges;
    uint64_t until_ns = reader->trace->view->until_ns;
    if (edges->stage == BEFORE)
        come_to_window(reader);
    if (edges->stage == OPENING && reader->depth < edges->open_at_start)
        return open_again(reader);
    edges->stage = MAX(edges->stage, WITHIN);
    while (edges->stage == WITHIN) {
        struct reef_open_frame *frame = next_frame(reader);
        if (!frame && (reader->location->end_ns <= until_ns || (reader->depth > 0 && is_cut_short(reader))))
            return finish(reader);
        if (!frame || (!frame->follows_gap &&
                       reef_clock_convert(reader->clock, &reader->piece, frame->ticks) > until_ns))
            break;
        struct reef_event *event = step(reader, frame);
        if (event && event->time <= until_ns)
            return event;
    }
    edges->stage = AFTER;
    reader->now = MAX(reader->now, until_ns);
    return reader->depth > 0 ? close_innermost(reader) : NULL;
}

REEF_APART struct reef_event *next_with_care(struct reef_location_reader *reader)
{
    reader->sole = NULL;
    if (REEF_UNLIKELY(!reader->begun || reader->edges))
        return reader->edges ? next_in_window(reader) : begin_program(reader);
    for (uint64_t misplaced = reader->merge.damage->misplaced;;) {
        struct reef_open_frame *frame = next_frame(reader);
        if (!frame)
            return finish(reader);
        struct reef_event *event = step(reader, frame);
        if (!event)
            continue;
        if (reader->merge.open_count == 1 && reader->merge.damage->misplaced == misplaced && !reader->held &&
            !reader->in_transfer && !reader->too_deep && !frame->follows_gap)
            reader->sole = frame;
        return event;
    }
}

// False, with at most a timestamp read, if the next event's time needs a closer look.
REEF_INLINE bool pass_stamp(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (REEF_UNLIKELY(frame->stamps_used == frame->header.stamps))
        return false;
    frame->records.at++;
    reef_read_stamp(frame);
    uint64_t time;
    if (REEF_UNLIKELY(frame->ticks > reader->merge.next_ticks ||
                      !reef_clock_convert_within(&reader->piece, frame->ticks, &time) || time < reader->now ||
                      time > reader->location->end_ns))
        return false;
    frame->event.time = reader->now = time;
    return true;
}

REEF_APART struct reef_event *hand_over(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    reader->held = frame;
    return next_with_care(reader);
}

REEF_INLINE bool leaves_plainly(const struct reef_location_reader *reader, const struct reef_event *leave)
{
    return reader->depth > 0 && reader->stack[reader->depth - 1].region == leave->field[REEF_REGION_FIELD] &&
           !reader->collective_end;
}

REEF_INLINE struct reef_event *next_region(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record, bool enters)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_region(record, reader->process->maps, event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    if (enters)
        return G_LIKELY(reader->depth < reader->capacity) ? push(reader, event) : hand_over(reader, frame);
    bool is_plain = leaves_plainly(reader, event) && !reef_event_has(event, REEF_ATTRIBUTE_INSIDE);
    return G_LIKELY(is_plain) ? pop(reader, event) : hand_over(reader, frame);
}

REEF_APART struct reef_event *next_operation(struct reef_location_reader *reader,
                                             struct reef_open_frame *frame, const uint8_t *record)
{
    struct reef_event *event = &frame->event;
    const uint8_t *end = reef_quick_operation(record, reader->process->maps, event);
    if (REEF_UNLIKELY(!end || end > frame->records.end))
        return next_with_care(reader);
    frame->records.at = end;
    return event->type < REEF_MPI_COLLECTIVE_BEGIN || event->type == REEF_RMA_COMPLETE_BLOCKING
               ? event
               : hand_over(reader, frame);
}

REEF_INLINE struct reef_event *next_record(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                           const uint8_t *record)
{
    if (*record == REEF_ENTER)
        return next_region(reader, frame, record, true);
    if (*record == REEF_LEAVE)
        return next_region(reader, frame, record, false);
    return next_operation(reader, frame, record);
}

REEF_APART struct reef_event *next_with_attributes(struct reef_location_reader *reader,
                                                   struct reef_open_frame *frame)
{
    const uint8_t *record = reef_quick_attributes(frame->records.at, reader->process->maps, &frame->event);
    return record ? next_record(reader, frame, record) : next_with_care(reader);
}

// Most events follow each other in one frame, and need no mending.
struct reef_event *reef_location_reader_next(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    if (REEF_UNLIKELY(!frame || frame->records.at == frame->records.end))
        return next_with_care(reader);
    if (*frame->records.at != REEF_TIMESTAMP)
        frame->event.time = reader->now;
    else if (REEF_UNLIKELY(!pass_stamp(reader, frame)))
        return next_with_care(reader);
    const uint8_t *record = frame->records.at;
    if (*record == REEF_ATTRIBUTE_LIST)
        return next_with_attributes(reader, frame);
    reef_event_drop_attributes(&frame->event);
    return next_record(reader, frame, record);
}

// Returns the record's end, or NULL if it is no such event.
REEF_INLINE const uint8_t *skim_record(struct reef_location_reader *reader, struct reef_open_frame *frame,
                                       const uint8_t *record)
{
    struct reef_event *event = &frame->event;
    if (*record == REEF_MPI_IRECV_REQUEST || *record == REEF_MPI_ISEND_COMPLETE ||
        *record == REEF_MPI_REQUEST_TEST) {
        const uint8_t *end = record + 2 + record[1];
        return record[1] <= sizeof(uint64_t) && end <= frame->records.end ? end : NULL;
    }
    bool enters = *record == REEF_ENTER;
    const uint8_t *end =
        enters || *record == REEF_LEAVE ? reef_quick_region(record, reader->process->maps, event) : NULL;
    if (!end || end > frame->records.end ||
        !(enters ? reader->depth < reader->capacity : leaves_plainly(reader, event)))
        return NULL;
    event->time = reader->now;
    if (enters)
        push(reader, event);
    else
        reader->depth--;
    return end;
}

void reef_location_reader_skim(struct reef_location_reader *reader)
{
    struct reef_open_frame *frame = reader->sole;
    for (const uint8_t *at = frame ? frame->records.at : NULL;
         at && (frame->records.at = at) != frame->records.end;) {
        if (*at == REEF_TIMESTAMP && REEF_UNLIKELY(!pass_stamp(reader, frame))) {
            reader->sole = NULL;
            return;
        }
        at = frame->records.at;
        at = skim_record(reader, frame,
                         *at == REEF_ATTRIBUTE_LIST && at[1] != REEF_LONG_LENGTH ? at + 2 + at[1] : at);
    }
}
