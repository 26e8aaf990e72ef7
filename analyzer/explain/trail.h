// Writes down what each thread and stream of one process did, in the pass that summarises it.
#ifndef REEF_TRAIL_H
#define REEF_TRAIL_H

#include "analyzer/explain/story.h"
#include "archive/location_reader.h"

struct reef_trail_writer;

// One for each thread that reads.
struct reef_trail_writer *reef_trail_writer_new(struct reef_story *story);
void reef_trail_writer_free(struct reef_trail_writer *writer);

void reef_trail_writer_begin(struct reef_trail_writer *writer, struct reef_reading *reading,
                             uint32_t process);
// Before a thread's first event, and whenever another location's came in between.
void reef_trail_turn_to(struct reef_trail_writer *writer, const struct reef_location_reader *reader);
// For that thread's Enter or Leave, for its other events, and for any event of another location.
void reef_trail_see_region(struct reef_trail_writer *writer, const struct reef_location_reader *reader,
                           const struct reef_event *event, bool enters);
void reef_trail_see_other(struct reef_trail_writer *writer, const struct reef_event *event);
void reef_trail_see_off_thread(struct reef_trail_writer *writer, const struct reef_location_reader *reader,
                               const struct reef_event *event);
void reef_trail_writer_end(struct reef_trail_writer *writer);

#endif
