// Counters over time: for each name and bin, the least, mean and most among the processes.
#ifndef REEF_HTML_CURVES_H
#define REEF_HTML_CURVES_H

#include "archive/trace.h"

struct reef_curves;

struct reef_curves *reef_curves_new(const struct reef_trace *trace);
void reef_curves_free(struct reef_curves *curves);

// One process's values, which come in time order for each counter.
GHashTable *reef_readings_new(void);
void reef_readings_see(GHashTable *readings, const struct reef_curves *curves,
                       const struct reef_event *metric);

// Adds them to the curves, and empties them.
void reef_curves_gather(struct reef_curves *curves, GHashTable *readings);

// The object `counters`.
void reef_write_curves(GString *json, const struct reef_curves *curves);

#endif
