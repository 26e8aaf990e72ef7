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
    bool is_shifted; // else the node's clock leaves the archive's nanoseconds as they are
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

// The site is no attribute in our own traces.
REEF_INLINE void reef_plain_take_site(const struct reef_plain_source *source, struct reef_event *event)
{
    uint64_t site = reef_event_attribute(event, REEF_ATTRIBUTE_CALL_SITE, REEF_NONE);
    if (reef_site_at(source->trace, site)->region == event->field[REEF_REGION_FIELD])
        event->site = (uint32_t)site;
    reef_event_remove(event, REEF_ATTRIBUTE_CALL_SITE);
}

// For an Enter or a Leave. False to leave it out.
REEF_INLINE bool reef_plain_take_region(struct reef_plain_source *source, uint32_t region, bool enters,
                                        struct reef_event *event)
{
    event->field[REEF_REGION_FIELD] = region;
    source->open_regions += enters ? 1 : -1;
    source->damage->bare_collectives += source->awaits_request && !enters;
    source->awaits_request = false;
    if (REEF_UNLIKELY(region == REEF_NONE)) {
        source->damage->undefined += enters;
        return true;
    }
    if (!enters)
        return !source->plain->is_idle[region];
    source->awaits_request = source->plain->begins_collective[region];
    if (reef_event_has(event, REEF_ATTRIBUTE_CALL_SITE))
        reef_plain_take_site(source, event);
    return !source->plain->is_idle[region] &&
           (!(source->location->is_gpu || source->team_depth > 0) || reef_plain_complete(source, event));
}

void reef_plain_read_samples(struct reef_reading *reading, uint32_t location, reef_sample_visitor *visit,
                             void *context);

#endif
