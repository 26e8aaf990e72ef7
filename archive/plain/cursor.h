// Walks the records of one file of events, plain or packed, through a small window.
#ifndef REEF_PLAIN_CURSOR_H
#define REEF_PLAIN_CURSOR_H

#include "archive/plain/store_reader.h"

// What all files of events in an archive have in common.
struct reef_event_files {
    bool are_packed;
    uint64_t chunk_size;
    size_t window_size;
};

// Its bytes last until the cursor moves.
struct reef_raw_event {
    uint8_t type;
    struct reef_bytes attributes; // empty if it has none
    struct reef_bytes fields;
};

struct reef_cursor {
    uint64_t ticks;
    uint64_t events;        // the number of the latest one
    uint64_t damaged_spans; // so far; each reaches to the end of its chunk
    bool ended_well;        // at the mark that ends a file

    struct reef_store_reader *reader;
    const struct reef_event_files *files;
    const struct reef_stored_file *file;
    struct reef_bytes window;
    struct reef_stamps stamps;
    GByteArray *buffer;
    uint64_t next;         // the offset of what follows the window
    uint64_t chunk_events; // what `events` will be at the end of this chunk
    bool is_in_chunk;
};

// `file` may be NULL, which reads as an empty one.
void reef_cursor_start(struct reef_cursor *cursor, struct reef_store_reader *reader,
                       const struct reef_event_files *files, const struct reef_stored_file *file);
void reef_cursor_stop(struct reef_cursor *cursor);
typedef struct reef_cursor reef_cursor;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reef_cursor, reef_cursor_stop)

// Before the first event is read.
void reef_cursor_skip_to_last_chunk(struct reef_cursor *cursor);

// A second cursor at the same place. It serves only while the first stays there.
struct reef_cursor reef_cursor_scout(const struct reef_cursor *cursor);

// Goes on until the window begins with a whole event. False at the end of the file.
bool reef_cursor_find_event(struct reef_cursor *cursor);

REEF_INLINE void reef_cursor_take_stamp(struct reef_cursor *cursor)
{
    struct reef_bytes *window = &cursor->window;
    if (cursor->stamps.left > 0) {
        cursor->ticks += reef_next_difference(&cursor->stamps);
        window->at++;
    } else if (!cursor->files->are_packed && reef_bytes_left(window) >= REEF_TIMESTAMP_SIZE) {
        memcpy(&cursor->ticks, window->at + 1, sizeof cursor->ticks);
        window->at += REEF_TIMESTAMP_SIZE;
    }
}

REEF_INLINE bool reef_cursor_is_at_event(const struct reef_cursor *cursor)
{
    size_t left = reef_bytes_left(&cursor->window);
    return left > 0 && reef_begins_event(*cursor->window.at) &&
           reef_event_size(cursor->window.at, left) <= left;
}

REEF_INLINE bool reef_cursor_next(struct reef_cursor *cursor, struct reef_raw_event *event)
{
    struct reef_bytes *window = &cursor->window;
    if (window->at < window->end && *window->at == REEF_TIMESTAMP)
        reef_cursor_take_stamp(cursor);
    if (REEF_UNLIKELY(!reef_cursor_is_at_event(cursor)) && !reef_cursor_find_event(cursor))
        return false;
    event->attributes = (struct reef_bytes){window->at, window->at, false};
    if (*window->at == REEF_ATTRIBUTE_LIST) {
        window->at++;
        event->attributes = reef_read_body(window);
    }
    size_t size = reef_record_size(window->at, reef_bytes_left(window));
    event->type = *window->at;
    event->fields = (struct reef_bytes){window->at + 1, window->at + size, false};
    if (reef_has_length(event->type))
        event->fields = reef_read_body(&event->fields);
    window->at += size;
    cursor->events++;
    return true;
}

#endif
