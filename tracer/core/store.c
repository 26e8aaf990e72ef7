#include "tracer/core/store.h"

#include "tracer/core/buffers.h"
#include "tracer/core/loss.h"
#include "tracer/core/output.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/status.h"
#include "tracer/core/ticks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct store {
    struct reef_output definitions;
    struct reef_output events;
    uint64_t definitions_end;
    uint64_t definitions_size; // with the most that the pending ones will add
    uint64_t events_size;
    uint64_t events_position; // behind the size once a flight recorder has wrapped round
    uint64_t reserved;
    uint32_t regions;
    uint32_t strings;
    uint32_t comms;
    uint32_t windows;
    bool is_open;
} store;

bool reef_store_open(const char *stem)
{
    store = (struct store){0};
    store.is_open = reef_output_create(&store.definitions, stem, REEF_DEFINITIONS_SUFFIX) &&
                    reef_output_create(&store.events, stem, REEF_EVENTS_SUFFIX);
    return store.is_open;
}

void reef_store_close(void)
{
    store.is_open = false;
    reef_output_close(&store.definitions);
    reef_output_close(&store.events);
}

static void truncate_to(struct reef_output *output, uint64_t size)
{
    int descriptor = reef_output_descriptor(output);
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)size) != 0 && !reef_lock_is_borrowed())
        reef_warn_once("%s: cannot cut the file to size: %s", output->path, strerror(errno));
}

static bool fits_beside_events(uint64_t bytes)
{
    uint64_t limit = reef_settings.max_size;
    return limit == 0 || store.definitions_size + store.reserved + store.events_size + bytes <= limit;
}

// Events leave a sixteenth of the limit free, for the definitions and threads still to come.
static uint64_t room_for_events(void)
{
    uint64_t limit = reef_settings.max_size;
    uint64_t others = store.definitions_size + store.reserved + limit / 16;
    return limit == 0 ? UINT64_MAX : limit > others ? limit - others : 0;
}

bool reef_store_reserve(uint64_t bytes)
{
    // Threads must not crowd out the events that they record.
    uint64_t limit = reef_settings.max_size;
    if (!fits_beside_events(bytes) || (limit > 0 && store.reserved + bytes > limit / 2))
        return false;
    store.reserved += bytes;
    return true;
}

static bool write_at(struct reef_output *output, uint64_t offset, uint64_t file_size, const void *data,
                     size_t size)
{
    if (reef_output_write(output, offset, data, size)) {
        reef_totals.bytes_written += size;
        return true;
    }
    if (!reef_lock_is_borrowed())
        reef_warn_once("%s: cannot write: %s; the job goes on, and the trace will say what is missing",
                       output->path, strerror(errno));
    truncate_to(output, file_size);
    return false;
}

// These are few, and nothing else makes sense without them. The other kinds can grow without end.
static bool is_vital(enum reef_definition_type type)
{
    return type == REEF_DEFINE_PROCESS || type == REEF_DEFINE_STATUS || type == REEF_DEFINE_RANK ||
           type == REEF_DEFINE_LOSS || type == REEF_DEFINE_REGION;
}

static bool make_room_for_definition(enum reef_definition_type type, size_t size)
{
    uint64_t limit = reef_settings.max_size;
    uint64_t wanted = size + (is_vital(type) ? 0 : limit / 32);
    if (!reef_settings.keep_last)
        return fits_beside_events(wanted);
    // A flight recorder gives up events for definitions, but never all of them.
    if (!is_vital(type) && store.definitions_size + size > limit / 3)
        return false;
    if (!fits_beside_events(wanted) && store.events_size > room_for_events()) {
        reef_status_reach(REEF_STAGE_RECYCLED);
        truncate_to(&store.events, store.events_size = room_for_events());
        if (store.events_position > store.events_size)
            store.events_position = store.events_size;
    }
    return fits_beside_events(wanted);
}

static bool append_definitions(const uint8_t *frame, size_t size)
{
    if (!write_at(&store.definitions, store.definitions_end, store.definitions_end, frame, size))
        return false;
    store.definitions_size = store.definitions_end += size;
    struct reef_pending *pending = reef_buffers_pending_definitions();
    if (pending)
        reef_pending_start(pending, store.definitions_end);
    return true;
}

bool reef_store_flush_definitions(void)
{
    static uint8_t frame[REEF_SHORT_HEADER_SIZE + 2 * REEF_PENDING_ROOM];
    const struct reef_pending *pending = store.is_open ? reef_buffers_pending_definitions() : NULL;
    size_t size = pending ? reef_pending_size(pending) : 0;
    if (size == 0)
        return true;
    memcpy(frame + REEF_SHORT_HEADER_SIZE, pending->bytes, size);
    return append_definitions(
        frame, reef_frame_seal(REEF_FRAME_DEFINITIONS, frame, size, !reef_is_on_small_stack()));
}

static bool add_definition(const struct reef_definition *definition, uint8_t *frame)
{
    uint8_t *payload = frame + REEF_SHORT_HEADER_SIZE;
    size_t size = reef_definition_encode(definition, payload);
    struct reef_pending *pending = reef_buffers_pending_definitions();
    if (pending && reef_pending_size(pending) + size > REEF_PENDING_ROOM && !reef_store_flush_definitions())
        return false;
    if (!pending || size > REEF_PENDING_ROOM) {
        size = reef_frame_seal(REEF_FRAME_DEFINITIONS, frame, size, !reef_is_on_small_stack());
        return make_room_for_definition(definition->type, size) && append_definitions(frame, size);
    }
    if (!make_room_for_definition(definition->type, REEF_SHORT_HEADER_SIZE + size))
        return false;
    memcpy(pending->bytes + reef_pending_size(pending), payload, size);
    pending->fill += size;
    store.definitions_size = store.definitions_end + REEF_SHORT_HEADER_SIZE + reef_pending_size(pending);
    return true;
}

bool reef_define(enum reef_definition_type type, const uint64_t *numbers, size_t number_count,
                 const char *const *texts, size_t text_count)
{
    struct reef_definition definition = {type, numbers, number_count, texts, text_count};
    bool written = false;
    reef_lock();
    // Enough for all that a signal handler defines.
    static uint8_t small[3 * PATH_MAX];
    size_t bound = reef_definition_bound(&definition);
    uint8_t *frame = !store.is_open ? NULL : bound <= sizeof small ? small : malloc(bound);
    if (frame) {
        written = add_definition(&definition, frame);
        if (frame != small)
            free(frame);
        reef_count_loss(REEF_LOSS_DEFINITION_DROPPED,
                        !written && !is_vital(type) && type != REEF_DEFINE_CALL_SITE);
    }
    reef_unlock();
    return written;
}

static uint32_t next_id(uint32_t *counter)
{
    reef_lock();
    uint32_t id = (*counter)++;
    reef_unlock();
    return id;
}

uint32_t reef_define_region(const char *name, const char *file, OTF2_RegionRole role, OTF2_Paradigm paradigm)
{
    if (strnlen(name, REEF_MAX_NAME + 1) > REEF_MAX_NAME)
        reef_count_loss(REEF_LOSS_NAME_CUT, 1);
    uint32_t id = next_id(&store.regions);
    reef_define(REEF_DEFINE_REGION, REEF_NUMBERS(id, role, paradigm), REEF_TEXTS(name, file));
    return id;
}

uint32_t reef_define_call_site(uint32_t region, const uintptr_t *addresses, unsigned depth)
{
    enum { HEAD = 3 };
    uint64_t numbers[HEAD + REEF_MOST_SITE_FRAMES] = {next_id(&store.regions), region, reef_ticks()};
    for (unsigned i = 0; i < depth; i++)
        numbers[HEAD + i] = addresses[i];
    return reef_define(REEF_DEFINE_CALL_SITE, numbers, HEAD + depth, REEF_NO_TEXTS) ? (uint32_t)numbers[0]
                                                                                    : region;
}

uint32_t reef_define_string(const char *text)
{
    uint32_t id = next_id(&store.strings);
    reef_define(REEF_DEFINE_STRING, REEF_NUMBERS(id), REEF_TEXTS(text));
    return id;
}

uint32_t reef_define_comm(enum reef_comm_kind kind, uint32_t parent, uint64_t ordinal, uint32_t group,
                          uint32_t remote_group)
{
    uint32_t id = next_id(&store.comms);
    reef_define(REEF_DEFINE_COMM, REEF_NUMBERS(id, kind, parent, ordinal, group, remote_group),
                REEF_NO_TEXTS);
    return id;
}

uint32_t reef_define_nccl_comm(uint64_t identity, uint32_t size, uint32_t rank)
{
    uint32_t id = next_id(&store.comms);
    reef_define(REEF_DEFINE_NCCL_COMM, REEF_NUMBERS(id, identity, size, rank), REEF_NO_TEXTS);
    return id;
}

uint32_t reef_define_window(uint32_t comm, uint64_t ordinal)
{
    uint32_t id = next_id(&store.windows);
    reef_define(REEF_DEFINE_WINDOW, REEF_NUMBERS(id, comm, ordinal), REEF_NO_TEXTS);
    return id;
}

static bool make_room(size_t size)
{
    if (store.events_position + size <= room_for_events())
        return true;
    if (!reef_settings.keep_last || size > room_for_events()) {
        reef_status_reach(REEF_STAGE_SIZE_LIMITED);
        return false;
    }
    // What lies past the turning point is two laps old.
    reef_status_reach(REEF_STAGE_RECYCLED);
    truncate_to(&store.events, store.events_position);
    store.events_size = store.events_position;
    store.events_position = 0;
    return true;
}

bool reef_store_frame(const uint8_t *frame, size_t size)
{
    // Should this fail, the live file goes on holding them.
    reef_store_flush_definitions();
    if (!store.is_open || !make_room(size) ||
        !write_at(&store.events, store.events_position, store.events_size, frame, size))
        return false;
    store.events_position += size;
    if (store.events_size < store.events_position)
        store.events_size = store.events_position;
    reef_totals.frames_written++;
    return true;
}

static void append_frame(const uint8_t *frame, size_t size, unsigned events)
{
    if (size == 0 || !reef_store_frame(frame, size)) {
        reef_totals.events_unwritten += events;
        reef_status_publish();
    }
}

void reef_store_block(struct reef_compressor *compressor, struct reef_block *block,
                      void (*restart)(struct reef_block *, void *), void *context)
{
    static struct reef_compressor shared;
    int saved_errno = errno;
    uint64_t start = reef_ticks();
    unsigned events = reef_fill_events(reef_block_fill(block));
    bool wanted = events > 0 && (reef_settings.keep_last || !(reef_totals.stages & REEF_STAGE_SIZE_LIMITED));
    size_t size = compressor && wanted ? reef_compress_block(compressor, block) : 0;

    reef_lock();
    if (!compressor && wanted)
        size = reef_compress_block(&shared, block);
    if (events > 0 && store.is_open)
        append_frame((compressor ? compressor : &shared)->frame, size, events);
    if (restart)
        restart(block, context);
    reef_totals.tracing_ticks += reef_ticks() - start;
    reef_unlock();
    errno = saved_errno;
}
