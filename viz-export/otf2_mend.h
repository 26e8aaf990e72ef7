// Keeps one process's operations well-formed across the holes that pauses, limits and damage leave:
// nothing ends that did not begin, and no id is in use twice. A whole trace passes through unchanged.
#ifndef REEF_OTF2_MEND_H
#define REEF_OTF2_MEND_H

#include "archive/location_reader.h"

typedef void reef_event_sink(void *context, uint32_t location, struct reef_event *event);

struct reef_mender;

struct reef_mender *reef_mender_new(reef_event_sink *sink, void *context);
void reef_mender_free(struct reef_mender *mender);

// Takes the process's events in time order.
void reef_mender_pass(struct reef_mender *mender, const struct reef_location_reader *reader,
                      struct reef_event *event);

#endif
