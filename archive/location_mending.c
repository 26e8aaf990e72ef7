#include "archive/location_mending.h"

// A Leave that does not match the innermost region looks this far for its Enter.
enum { NESTING_SEARCH = 64 };

struct reef_event *reef_make_up(struct reef_location_reader *reader, enum reef_record type,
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

struct reef_event *reef_begin_program(struct reef_location_reader *reader)
{
    const GArray *command = reader->process->command;
    struct reef_event *event = reef_make_up(reader, REEF_PROGRAM_BEGIN, g_array_index(command, uint32_t, 0));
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

struct reef_event *reef_enter_region(struct reef_location_reader *reader, struct reef_event *event)
{
    if (reader->depth == reader->capacity) {
        reader->capacity = MIN(MAX(4, 2 * reader->capacity), REEF_MAX_DEPTH);
        reader->stack = g_renew(struct reef_open_region, reader->stack, reader->capacity);
    }
    return reef_push_region(reader, event);
}

static struct reef_event *leave(struct reef_location_reader *reader, struct reef_event *event)
{
    reader->in_transfer = false;
    reef_pop_region(reader, event);
    if (!reef_event_has(event, REEF_ATTRIBUTE_INSIDE))
        return event;
    // Between collapsed polls the caller runs, and other kinds of poll.
    struct reef_open_region *left = reader->left;
    uint64_t *inside = &event->attributes[event->attribute_places[REEF_ATTRIBUTE_INSIDE]].value;
    *inside = MIN(reef_clock_duration(reader->clock, *inside), left->exclusive_ns);
    if (reader->depth > 0)
        left[-1].nested_ns -= left->exclusive_ns - *inside;
    left->inclusive_ns = left->exclusive_ns = *inside;
    return event;
}

struct reef_event *reef_close_innermost(struct reef_location_reader *reader)
{
    if (reader->collective_end) {
        struct reef_event *event = reef_make_up(reader, reader->collective_end, 0);
        memcpy(event->field, reader->collective, sizeof event->field);
        reef_end_collective(reader);
        return event;
    }
    return leave(reader, reef_make_up(reader, REEF_LEAVE, reader->stack[reader->depth - 1].region));
}

bool reef_is_cut_short(const struct reef_location_reader *reader)
{
    return reader->merge.gap_ahead || (reader->process->may_lack_tail && !reader->merge.ends_live);
}

struct reef_event *reef_finish_location(struct reef_location_reader *reader)
{
    if (reader->depth > 0 && reef_is_cut_short(reader))
        return reef_close_innermost(reader);
    reader->finishing = true;
    reader->now = MAX(reader->now, reader->location->end_ns);
    if (reader->depth > 0)
        return reef_close_innermost(reader);
    if (reader->thread_comm != REEF_NONE) {
        struct reef_event *event = reef_make_up(reader, REEF_THREAD_END, reader->thread_comm);
        event->field[1] = reader->location->was_joined ? reader->location->local_id : OTF2_UNDEFINED_UINT64;
        reader->thread_comm = REEF_NONE;
        return event;
    }
    if (reader->ended)
        return NULL;
    reader->ended = true;
    const struct reef_status *status = &reader->process->status;
    bool exited = status->stages & REEF_STAGE_EXITED;
    return reef_make_up(reader, REEF_PROGRAM_END,
                        exited ? status->exit_status : (uint64_t)OTF2_UNDEFINED_INT64);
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

struct reef_event *reef_bridge_gap(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (!reader->reopening) {
        if (reader->depth > 0)
            return reef_close_innermost(reader);
        reader->reopening = true;
        reader->gaps++;
        uint64_t base_ns = reef_clock_ns(reader->clock, frame->header.base_ticks);
        reader->now = CLAMP(base_ns, reader->now, MAX(reader->now, reader->location->end_ns));
    }
    if (reef_bytes_left(&frame->stated) > 0) {
        reef_read_fixed(&frame->stated, 1);
        uint32_t region =
            reef_map_id(&reader->process->maps[REEF_REF_REGION], reef_unpack(&frame->stated, 4));
        return reef_enter_region(reader, reef_make_up(reader, REEF_ENTER, region_or_lost(reader, region)));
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
        reef_begin_mpi_collective(reader, event);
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
    return reef_enter_region(reader, event);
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
    struct reef_event *event = reef_make_up(reader, REEF_LEAVE, reader->stack[reader->depth - 1].region);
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
        return reef_enter_region(reader, reef_make_up(reader, REEF_ENTER, region));
    } else if (!is_open(reader, region)) {
        reader->merge.damage->misplaced++;
        return NULL;
    }
    reader->held = frame;
    return reef_close_innermost(reader);
}

struct reef_event *reef_take_event(struct reef_location_reader *reader, struct reef_open_frame *frame)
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
            return reef_make_up(reader, event->type - 1, 0);
        }
        reef_end_collective(reader);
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

struct reef_event *reef_mend_next(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    struct reef_event *event = REEF_UNLIKELY(frame->follows_gap) ? reef_bridge_gap(reader, frame) : NULL;
    if (!event)
        return reef_take_event(reader, frame);
    reader->held = frame;
    return event;
}
