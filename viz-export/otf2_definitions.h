// The anchor and the global definitions of a plain archive, written through libotf2.
#ifndef REEF_OTF2_DEFINITIONS_H
#define REEF_OTF2_DEFINITIONS_H

#include "viz-export/otf2_excerpt.h"

#include <stdatomic.h>

// Some readers insist on this name.
#define REEF_OTF2_NAME "traces"

// How the excerpt's ids become the archive's. Strings, regions, communicators, windows and files keep theirs.
struct reef_otf2_layout {
    const struct reef_excerpt *excerpt;
    const struct reef_trace *trace; // the excerpt's
    const GArray *marks;
    struct reef_names *names;
    bool has_threads;
    bool has_gpus;
    uint32_t first_group;   // the lists of locations come before the trace's groups
    uint32_t first_counter; // and the classes of metrics before its counters

    // Known once the events are written.
    uint64_t *event_counts; // by location; to be freed with g_free
    atomic_bool uses_lost_region;
    bool lacks_events;
    GArray *losses; // struct reef_loss
    struct reef_otf2_samples *samples;
};

struct reef_otf2_layout reef_otf2_layout_of(const struct reef_excerpt *excerpt);

// A process's location group: its rank, or a number after all ranks.
uint32_t reef_otf2_process(const struct reef_otf2_layout *layout, uint32_t process);
uint64_t reef_otf2_location(const struct reef_otf2_layout *layout, uint32_t location);

struct reef_otf2_archive;

// Makes the folder for the locations' files.
struct reef_otf2_archive *reef_otf2_archive_open(const struct reef_otf2_layout *layout, const char *folder,
                                                 GError **error);

// Writes the definitions and the anchor, and frees the archive.
bool reef_otf2_archive_close(struct reef_otf2_archive *archive, GError **error);

// Only frees it.
void reef_otf2_archive_abandon(struct reef_otf2_archive *archive);

#endif
