// Reads one location of an OTF2 archive as if reeftrace had recorded it.
#ifndef REEF_PLAIN_SOURCE_H
#define REEF_PLAIN_SOURCE_H

#include "archive/plain/plain.h"
#include "archive/sample_reader.h"

struct reef_plain_source {
    const struct reef_trace *trace;
    const struct reef_plain *plain;
    const struct reef_location *location;
    const struct reef_plain_location *defined;
    struct reef_damage *damage;
    struct reef_cursor cursor;
    guint clock_piece;
    uint64_t bridged_spans;
    bool has_ended;
    int64_t open_regions;
    bool awaits_request;      // in a call that begins a non-blocking collective
    unsigned failed_searches; // for the ends of those
    uint32_t team_depth;
    uint32_t teams[REEF_TEAM_LEVELS];
    // What is left of a record that has several values.
    uint32_t counter;
    uint32_t values_left;
    struct reef_bytes values;
    struct reef_open_frame *frame; // holds the event, as a frame of our own would
};

struct reef_plain_source *reef_plain_source_new(struct reef_reading *reading,
                                                const struct reef_location *location,
                                                struct reef_damage *damage);
void reef_plain_source_free(struct reef_plain_source *source);

// NULL at the end.
struct reef_open_frame *reef_plain_source_next(struct reef_plain_source *source);

// Fills in what our dialect has and others lack. False to leave the event out.
bool reef_plain_complete(struct reef_plain_source *source, struct reef_event *event);

void reef_plain_read_samples(struct reef_reading *reading, uint32_t location, reef_sample_visitor *visit,
                             void *context);

#endif
