// Regions by name, and the way into and out of them, for the sources of events other than MPI.
#ifndef REEF_REGIONS_H
#define REEF_REGIONS_H

#include "tracer/core/thread.h"

#include <otf2/OTF2_Definitions.h>

struct reef_region_kind {
    const char *file;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

// The calling thread's recorder, if the process is traced and the window open. Else it counts one call as
// left out, and returns NULL.
struct reef_thread *reef_thread_recording(void);

// Defines the region on first use. REEF_NONE, and counted, if --skip leaves it out. Call only in a traced
// process, with a `kind` that is static. `prefix` may be NULL.
uint32_t reef_named_region(const struct reef_region_kind *kind, const char *prefix, const char *name);

// The same for a string.
uint32_t reef_named_string(const char *text);

// These two commit the pen. Attributes written just before belong to the record.
REEF_INLINE void reef_region_enter(struct reef_thread *thread, struct reef_pen *pen, uint32_t region)
{
    reef_pen_short_record(pen, REEF_ENTER, region);
    reef_pen_commit(pen);
    thread->open_regions[thread->depth++] = region;
}

REEF_INLINE void reef_region_leave(struct reef_thread *thread, struct reef_pen *pen)
{
    reef_pen_short_record(pen, REEF_LEAVE, thread->open_regions[thread->depth - 1]);
    reef_pen_commit(pen);
    thread->depth--;
}

#endif
