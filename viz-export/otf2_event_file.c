#include "viz-export/otf2_event_file.h"

#include <inttypes.h>

enum { LITTLE_ENDIAN_MARK = 0x42, HEADER_SIZE = 18, TIMESTAMP_SIZE = 9, TRAILER_SIZE = 2 };

void reef_event_file_start(struct reef_event_file *file, const struct reef_file_sink *sink, uint64_t location)
{
    *file = (struct reef_event_file){.sink = sink, .location = location, .used = HEADER_SIZE};
}

static void reserve(struct reef_event_file *file, size_t size)
{
    if (size > file->capacity) {
        file->capacity = MIN(2 * size, REEF_OTF2_EVENT_CHUNK);
        file->chunk = g_realloc(file->chunk, file->capacity);
    }
}

static bool write_chunk(struct reef_event_file *file, const char *suffix, GError **error)
{
    uint64_t first = file->events_before_chunk + 1;
    file->chunk[0] = REEF_CHUNK_HEADER;
    file->chunk[1] = LITTLE_ENDIAN_MARK;
    memcpy(file->chunk + 2, &first, sizeof first);
    memcpy(file->chunk + 2 + sizeof first, &file->events, sizeof file->events);

    bool written =
        file->sink->append(file->sink->context, file->location, suffix, file->chunk, file->used, error);
    file->events_before_chunk = file->events;
    file->used = HEADER_SIZE;
    return written;
}

bool reef_event_file_add(struct reef_event_file *file, const struct reef_event *event, GError **error)
{
    size_t most = TIMESTAMP_SIZE + reef_event_bound(event) + TRAILER_SIZE;
    if (HEADER_SIZE + most > REEF_OTF2_EVENT_CHUNK)
        return reef_fail(error, "an event of location %" PRIu64 " is too large for OTF2", file->location);
    if (file->used + most > REEF_OTF2_EVENT_CHUNK) {
        reserve(file, REEF_OTF2_EVENT_CHUNK);
        memset(file->chunk + file->used, REEF_END_OF_CHUNK, REEF_OTF2_EVENT_CHUNK - file->used);
        file->used = REEF_OTF2_EVENT_CHUNK;
        if (!write_chunk(file, ".evt", error))
            return false;
    }
    reserve(file, file->used + most);
    uint8_t *out = file->chunk + file->used;
    if (file->used == HEADER_SIZE || event->time != file->time) {
        *out++ = REEF_TIMESTAMP;
        out = mempcpy(out, &event->time, sizeof event->time);
        file->time = event->time;
    }
    file->used = (size_t)(reef_event_encode(event, out) - file->chunk);
    file->events++;
    return true;
}

static bool write_last_chunk(struct reef_event_file *file, const char *suffix, GError **error)
{
    reserve(file, file->used + TRAILER_SIZE);
    file->chunk[file->used++] = REEF_END_OF_FILE;
    file->chunk[file->used++] = REEF_END_OF_BUFFER;
    return write_chunk(file, suffix, error);
}

bool reef_event_file_finish(struct reef_event_file *file, GError **error)
{
    bool written = write_last_chunk(file, ".evt", error);
    file->events = file->events_before_chunk = 0;
    written = written && write_last_chunk(file, ".def", error);
    g_clear_pointer(&file->chunk, g_free);
    return written;
}
