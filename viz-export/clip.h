// Cuts events to a view's window. What is under way at its start begins there, with the counters' last
// values, and what is under way at its end ends there: programs, threads, regions and the copies of GPUs.
#ifndef REEF_CLIP_H
#define REEF_CLIP_H

#include "viz-export/export.h"

// Covers `count` locations from `first` on.
struct reef_clip *reef_clip_new(const struct reef_export *export, uint32_t first, uint32_t count,
                                reef_event_sink *sink, void *context);
void reef_clip_free(struct reef_clip *clip);

// Takes the events in time order. False once they have passed the window.
bool reef_clip_pass(struct reef_clip *clip, uint32_t location, struct reef_event *event);

#endif
