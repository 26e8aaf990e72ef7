// One location's files in a plain archive, in the chunks that libotf2 reads. Our own codec writes them:
// it holds no descriptor and at most one chunk, so any number of locations can be under way.
#ifndef REEF_OTF2_EVENT_FILE_H
#define REEF_OTF2_EVENT_FILE_H

#include "archive/error.h"
#include "archive/event.h"

// The smallest that OTF2 allows. A reader holds one chunk for each location.
enum { REEF_OTF2_EVENT_CHUNK = 256 << 10 };

// Where the locations' files go, piece by piece. Several threads may be at it, with different locations.
struct reef_file_sink {
    bool (*append)(void *context, uint64_t location, const char *suffix, const void *bytes, size_t size,
                   GError **error);
    void *context;
};

struct reef_event_file {
    const struct reef_file_sink *sink;
    uint64_t location;
    uint64_t events;
    uint64_t events_before_chunk;
    uint64_t time;
    uint8_t *chunk;
    size_t used;
    size_t capacity;
};

void reef_event_file_start(struct reef_event_file *file, const struct reef_file_sink *sink,
                           uint64_t location);
bool reef_event_file_add(struct reef_event_file *file, const struct reef_event *event, GError **error);

// Also writes the location's definitions, which are empty, and frees the chunk.
bool reef_event_file_finish(struct reef_event_file *file, GError **error);

#endif
