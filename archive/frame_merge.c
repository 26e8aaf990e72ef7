#include "archive/frame_merge.h"

#include "archive/input.h"
#include "archive/plain/source.h"
#include "archive/progress.h"
#include "archive/quick_decode.h"

#include <unistd.h>

struct reef_reading *reef_reading_new(const struct reef_trace *trace)
{
    struct reef_reading *reading = g_new(struct reef_reading, 1);
    reading->trace = trace;
    reading->zstd = ZSTD_createDCtx();
    reading->open_process = REEF_NONE;
    reading->descriptor = -1;
    reading->kept_open = NULL;
    reading->most_kept_open = 0;
    reading->store = trace->plain ? reef_store_reader_noting(trace->plain->store, trace->failure) : NULL;
    return reading;
}

void reef_reading_close_file(struct reef_reading *reading)
{
    if (reading->descriptor >= 0)
        close(reading->descriptor);
    reading->descriptor = -1;
    reading->open_process = REEF_NONE;
    if (reading->store)
        reef_store_reader_close_files(reading->store);
}

void reef_reading_free(struct reef_reading *reading)
{
    reef_reading_close_file(reading);
    g_clear_pointer(&reading->kept_open, g_hash_table_unref);
    g_clear_pointer(&reading->store, reef_store_reader_free);
    ZSTD_freeDCtx(reading->zstd);
    g_free(reading);
}

static void close_kept(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
}

void reef_reading_keep_files_open(struct reef_reading *reading, unsigned readings)
{
    enum { OWN_DESCRIPTORS = 2 }; // of each reading's thread
    unsigned share = MAX(reef_free_descriptors() / readings, OWN_DESCRIPTORS);
    reading->most_kept_open = (share - OWN_DESCRIPTORS) / 4;
    if (reading->store)
        reef_store_reader_keep_files_open(reading->store, reading->most_kept_open);
    else
        reading->kept_open = g_hash_table_new_full(NULL, NULL, NULL, close_kept);
}

static char *events_path(const struct reef_reading *reading, uint32_t process)
{
    return g_strconcat(reef_process_at(reading->trace, process)->path, REEF_EVENTS_SUFFIX, NULL);
}

// Negative with errno set.
static int events_of(struct reef_reading *reading, uint32_t process)
{
    if (reading->open_process == process)
        return reading->descriptor;
    void *kept;
    if (reading->kept_open &&
        g_hash_table_lookup_extended(reading->kept_open, GUINT_TO_POINTER(process), NULL, &kept))
        return GPOINTER_TO_INT(kept);
    if (reading->descriptor >= 0 && reading->kept_open &&
        g_hash_table_size(reading->kept_open) < reading->most_kept_open)
        g_hash_table_insert(reading->kept_open, GUINT_TO_POINTER(reading->open_process),
                            GINT_TO_POINTER(reading->descriptor));
    else if (reading->descriptor >= 0)
        close(reading->descriptor);
    g_autofree char *path = events_path(reading, process);
    reading->descriptor = reef_open_to_read(path);
    reading->open_process = reading->descriptor >= 0 ? process : REEF_NONE;
    return reading->descriptor;
}

static const uint8_t *read_stored(struct reef_reading *reading, uint32_t index,
                                  const struct reef_frame_place *place)
{
    const struct reef_process *process = reef_process_at(reading->trace, index);
    if (place->live)
        return g_bytes_get_data(process->live_frames->pdata[place->offset], NULL);
    int descriptor = events_of(reading, index);
    ssize_t got = descriptor < 0 ? -1 : reef_read_at(descriptor, reading->stored, place->size, place->offset);
    if (got < 0) {
        g_autofree char *path = events_path(reading, index);
        reef_note_failure(reading->trace->failure, path, descriptor < 0 ? "open" : "read");
    }
    return got == place->size ? reading->stored : NULL;
}

const uint8_t *reef_reading_fetch(struct reef_reading *reading, const struct reef_location *location,
                                  const struct reef_frame_place *place, struct reef_frame_header *header)
{
    const uint8_t *stored = read_stored(reading, location->process, place);
    if (!stored || !reef_frame_parse_header(stored, place->size, header) ||
        header->header_size + header->stored_size != place->size || header->location != location->local_id ||
        header->sequence != place->sequence)
        return NULL;
    return stored + header->header_size;
}

static struct reef_open_frame *expand(struct reef_frame_merge *merge, const struct reef_frame_place *place)
{
    reef_progress_add(REEF_PROGRESS_BYTES_READ, place->size);
    struct reef_frame_header header;
    const uint8_t *payload = reef_reading_fetch(merge->reading, merge->location, place, &header);
    if (!payload || header.kind != REEF_FRAME_EVENTS)
        return NULL;
    struct reef_open_frame *frame = g_malloc(sizeof *frame + header.expanded_size + REEF_QUICK_REACH);
    memset(frame->expanded + header.expanded_size, 0, REEF_QUICK_REACH);
    if (!reef_frame_expand(merge->reading->zstd, &header, payload, frame->expanded)) {
        g_free(frame);
        return NULL;
    }
    frame->header = header;
    frame->ticks = header.base_ticks;
    frame->stamps_used = 0;
    frame->ahead = frame->ahead_end = frame->converted;
    frame->records = (struct reef_bytes){
        frame->expanded, frame->expanded + header.expanded_size - (size_t)header.stamps * header.planes,
        false};
    frame->stated = frame->records;
    for (unsigned i = 0; i < header.stated; i++) {
        reef_read_fixed(&frame->records, 1);
        reef_unpack(&frame->records, 4);
    }
    frame->stated.end = frame->records.at;
    return frame;
}

static void count_damaged(struct reef_frame_merge *merge, uint8_t source)
{
    merge->damage->frames++;
    merge->gap_ahead |= source == REEF_SOURCE_INLINE;
}

// False if none is left.
static bool take_stamp(struct reef_open_frame *frame)
{
    if (frame->ahead < frame->ahead_end)
        frame->ticks = frame->ahead++->ticks;
    else if (frame->stamps_used < frame->header.stamps)
        frame->ticks += reef_stamp_at(frame, frame->stamps_used++, frame->header.planes);
    else
        return false;
    return true;
}

// Decodes the frame's next event. False at its end.
static bool advance(struct reef_frame_merge *merge, struct reef_open_frame *frame)
{
    struct reef_bytes *records = &frame->records;
    while (records->at < records->end) {
        if (*records->at == REEF_TIMESTAMP && take_stamp(frame)) {
            records->at++;
            continue;
        }
        switch (reef_event_decode(records, merge->process->maps, &frame->event)) {
        case REEF_DECODED_EVENT:
            return true;
        case REEF_DECODED_UNKNOWN:
            merge->damage->unknown++;
            break;
        case REEF_DECODED_UNDEFINED:
            merge->damage->undefined++;
            break;
        case REEF_DECODED_GARBAGE:
            count_damaged(merge, frame->header.source);
            return false;
        }
    }
    return false;
}

static void look_ahead(struct reef_frame_merge *merge)
{
    merge->next_ticks = merge->next_place < reef_frame_count(merge->places.list)
                            ? reef_frame_at(&merge->places, merge->next_place).base_ticks
                            : UINT64_MAX;
}

static void open_next_frame(struct reef_frame_merge *merge)
{
    struct reef_frame_place place = reef_frame_at(&merge->places, merge->next_place++);
    look_ahead(merge);
    // Only inline frames cut through regions; the others hold whole calls.
    bool is_inline = place.source == REEF_SOURCE_INLINE;
    if (is_inline && merge->next_place <= merge->first_inline)
        return;
    merge->gap_ahead |= is_inline && place.after_gap;
    merge->ends_live |= place.live;
    struct reef_open_frame *frame = expand(merge, &place);
    if (!frame) {
        count_damaged(merge, place.source);
    } else if (advance(merge, frame)) {
        frame->follows_gap = is_inline && merge->gap_ahead;
        merge->gap_ahead &= !is_inline;
        merge->open[merge->open_count++] = frame;
    } else {
        g_free(frame);
    }
}

// Whether a frame's event goes before that of a frame that was opened earlier.
static bool overtakes(const struct reef_open_frame *later, const struct reef_open_frame *earlier)
{
    if (later->header.source == REEF_SOURCE_INLINE && earlier->header.source == REEF_SOURCE_INLINE)
        return false;
    if (later->ticks != earlier->ticks)
        return later->ticks < earlier->ticks;
    return later->event.type == REEF_LEAVE;
}

static int earliest(const struct reef_frame_merge *merge)
{
    int best = 0;
    for (int i = 1; i < merge->open_count; i++)
        if (overtakes(merge->open[i], merge->open[best]))
            best = i;
    return best;
}

struct reef_open_frame *reef_frame_merge_next(struct reef_frame_merge *merge)
{
    if (merge->plain)
        return reef_plain_source_next(merge->plain);
    if (merge->current >= 0) {
        struct reef_open_frame *frame = merge->open[merge->current];
        frame->follows_gap = false;
        if (!advance(merge, frame)) {
            g_free(frame);
            merge->open_count--;
            for (int i = merge->current; i < merge->open_count; i++)
                merge->open[i] = merge->open[i + 1];
        } else if (merge->open_count == 1 && frame->ticks <= merge->next_ticks) {
            return frame;
        }
    }
    while (merge->next_place < reef_frame_count(merge->places.list) &&
           merge->open_count < REEF_MOST_OPEN_FRAMES &&
           (merge->open_count == 0 || merge->next_ticks < merge->open[earliest(merge)]->ticks))
        open_next_frame(merge);
    merge->current = merge->open_count > 0 ? earliest(merge) : -1;
    return merge->current >= 0 ? merge->open[merge->current] : NULL;
}

void reef_frame_merge_start(struct reef_frame_merge *merge, struct reef_reading *reading,
                            const struct reef_location *location, struct reef_damage *damage)
{
    *merge = (struct reef_frame_merge){
        .reading = reading,
        .location = location,
        .process = reef_process_at(reading->trace, location->process),
        .damage = damage,
        .places = {&reading->trace->frame_shelf, .list = &location->frames},
        .current = -1,
    };
    look_ahead(merge);
    if (reading->trace->plain) {
        merge->plain = reef_plain_source_new(reading, location, damage);
        merge->gap_ahead = merge->plain->defined->is_cut;
    }
}

// Frames of whole calls may overlap in time, so only their headers tell where they end.
static bool ends_before(struct reef_frame_merge *merge, const struct reef_clock *clock,
                        const struct reef_frame_place *place, uint64_t time_ns)
{
    struct reef_frame_place start = *place;
    start.size = MIN(place->size, REEF_MAX_HEADER_SIZE);
    const uint8_t *stored = read_stored(merge->reading, merge->location->process, &start);
    struct reef_frame_header header;
    return stored && reef_frame_parse_header(stored, start.size, &header) &&
           reef_clock_ns(clock, header.last_ticks) < time_ns;
}

void reef_frame_merge_skip(struct reef_frame_merge *merge, const struct reef_clock *clock, uint64_t time_ns)
{
    if (merge->plain)
        return;
    guint earlier = 0;
    for (guint inline_frames = 0; earlier < reef_frame_count(merge->places.list); earlier++) {
        struct reef_frame_place place = reef_frame_at(&merge->places, earlier);
        if (reef_clock_ns(clock, place.base_ticks) >= time_ns)
            break;
        if (place.source == REEF_SOURCE_INLINE && inline_frames++ > 0)
            merge->first_inline = earlier;
    }
    merge->gap_ahead = merge->first_inline > 0;
    for (; merge->next_place < earlier; merge->next_place++) {
        struct reef_frame_place place = reef_frame_at(&merge->places, merge->next_place);
        if (place.source == REEF_SOURCE_INLINE ? merge->next_place >= merge->first_inline
                                               : !ends_before(merge, clock, &place, time_ns))
            break;
    }
    look_ahead(merge);
}

void reef_frame_merge_stop(struct reef_frame_merge *merge)
{
    g_clear_pointer(&merge->plain, reef_plain_source_free);
    while (merge->open_count > 0)
        g_free(merge->open[--merge->open_count]);
}
