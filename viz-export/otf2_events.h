// Writes the event files of one process in a view.
#ifndef REEF_OTF2_EVENTS_H
#define REEF_OTF2_EVENTS_H

#include "archive/frame_merge.h"
#include "viz-export/export.h"
#include "viz-export/loose_ends.h"
#include "viz-export/otf2_definitions.h"
#include "viz-export/otf2_event_file.h"

struct reef_otf2_events {
    const struct reef_export *export;
    struct reef_otf2_layout *layout;
    const struct reef_loose_ends *loose_ends; // NULL for the whole trace
    const struct reef_file_sink *sink;
    const atomic_bool *is_called_off;
};

// `index` is the process's in the whole trace.
bool reef_otf2_write_events(const struct reef_otf2_events *events, struct reef_reading *reading,
                            uint32_t index, struct reef_damage *damage, GError **error);

#endif
