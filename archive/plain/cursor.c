#include "archive/plain/cursor.h"

#include "archive/quick_decode.h"

static const uint8_t nothing[1];

static void empty_window(struct reef_cursor *cursor)
{
    cursor->window = (struct reef_bytes){nothing, nothing, false};
    cursor->stamps.left = 0;
}

void reef_cursor_start(struct reef_cursor *cursor, struct reef_store_reader *reader,
                       const struct reef_event_files *files, const struct reef_stored_file *file)
{
    static const struct reef_stored_file empty = {.name = ""};
    *cursor = (struct reef_cursor){.reader = reader, .files = files, .file = file ? file : &empty};
    cursor->next = cursor->file->start;
    empty_window(cursor);
}

void reef_cursor_stop(struct reef_cursor *cursor)
{
    g_clear_pointer(&cursor->buffer, g_byte_array_unref);
}

void reef_cursor_skip_to_last_chunk(struct reef_cursor *cursor)
{
    uint64_t last_byte = MAX(cursor->file->size, 1) - 1;
    cursor->next = cursor->files->are_packed ? cursor->file->last_chunk
                                             : last_byte - last_byte % cursor->files->chunk_size;
}

struct reef_cursor reef_cursor_scout(const struct reef_cursor *cursor)
{
    struct reef_cursor scout = *cursor;
    scout.buffer = NULL;
    return scout;
}

static uint64_t end_of_file(const struct reef_cursor *cursor)
{
    return cursor->files->are_packed ? cursor->file->end : cursor->file->size;
}

static void leave_chunk(struct reef_cursor *cursor, bool is_sound)
{
    uint64_t size = cursor->files->chunk_size;
    if (!cursor->files->are_packed)
        cursor->next = (cursor->next + size - 1) / size * size;
    cursor->damaged_spans += !is_sound;
    cursor->is_in_chunk = false;
    empty_window(cursor);
}

static void enter_chunk(struct reef_cursor *cursor)
{
    struct reef_bytes *window = &cursor->window;
    bool is_marked = reef_read_fixed(window, 2) == (REEF_LITTLE_ENDIAN_MARK << 8 | REEF_CHUNK_HEADER);
    uint64_t first = reef_read_fixed(window, 8);
    cursor->chunk_events = reef_read_fixed(window, 8);
    cursor->is_in_chunk = true;
    if (is_marked && !window->failed)
        cursor->events = first - 1;
    else
        leave_chunk(cursor, false);
}

// The new window begins with what is left of the old one, and never reaches into the next chunk.
static void read_window(struct reef_cursor *cursor)
{
    uint64_t chunk_size = cursor->files->chunk_size;
    size_t left = reef_bytes_left(&cursor->window);
    size_t needed =
        left > 0 && reef_begins_event(*cursor->window.at) ? reef_event_size(cursor->window.at, left) : 0;
    uint64_t start = cursor->next - left;
    uint64_t end = MIN(start + MAX(needed, cursor->files->window_size),
                       MIN(start - start % chunk_size + chunk_size, cursor->file->size));
    if (end <= cursor->next || needed > end - start) {
        leave_chunk(cursor, false);
        return;
    }
    uint8_t *bytes = reef_quick_room(cursor->buffer, end - start);
    cursor->window = (struct reef_bytes){bytes, bytes + (end - start), false};
    cursor->next = end;
    if (!reef_store_fetch(cursor->reader, cursor->file, start, bytes, end - start))
        leave_chunk(cursor, false);
    else if (start % chunk_size == 0 && left == 0)
        enter_chunk(cursor);
}

static void read_frame(struct reef_cursor *cursor)
{
    struct reef_columns columns;
    if (reef_bytes_left(&cursor->window) > 0 ||
        !reef_store_fetch_frame(cursor->reader, cursor->file, &cursor->next, cursor->buffer, &columns)) {
        leave_chunk(cursor, false);
    } else if (cursor->is_in_chunk || columns.header.starts_chunk) {
        cursor->window = columns.records;
        cursor->stamps = columns.stamps;
        if (columns.stamps.count > 0)
            cursor->ticks = columns.header.base_ticks;
        if (columns.header.starts_chunk)
            enter_chunk(cursor);
    }
}

// False at the end of the file.
static bool move_window(struct reef_cursor *cursor)
{
    if (cursor->next >= end_of_file(cursor)) {
        leave_chunk(cursor, !cursor->is_in_chunk);
        return false;
    }
    if (!cursor->buffer)
        cursor->buffer = g_byte_array_new();
    if (cursor->files->are_packed)
        read_frame(cursor);
    else
        read_window(cursor);
    return true;
}

bool reef_cursor_find_event(struct reef_cursor *cursor)
{
    while (!cursor->ended_well && !reef_cursor_is_at_event(cursor)) {
        const uint8_t *at = cursor->window.at;
        uint8_t type = at < cursor->window.end ? *at : REEF_ATTRIBUTE_LIST;
        if (type == REEF_TIMESTAMP)
            reef_cursor_take_stamp(cursor);
        if (cursor->window.at != at)
            continue;
        if (type != REEF_TIMESTAMP && !reef_begins_event(type)) {
            bool is_sound = type <= REEF_END_OF_FILE && cursor->events == cursor->chunk_events;
            cursor->ended_well = is_sound && type == REEF_END_OF_FILE;
            leave_chunk(cursor, is_sound);
        } else if (!move_window(cursor)) {
            return false;
        }
    }
    return !cursor->ended_well;
}
