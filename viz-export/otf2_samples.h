// Samples in a plain archive: each sampled thread gets a sibling location, where its stacks are nested
// regions.
#ifndef REEF_OTF2_SAMPLES_H
#define REEF_OTF2_SAMPLES_H

#include "archive/frame_merge.h"
#include "viz-export/otf2_event_file.h"
#include "viz-export/otf2_writer.h"

// Takes over `functions`, which must be all that the samples enter.
struct reef_otf2_samples *reef_otf2_samples_new(const struct reef_otf2_layout *layout, GPtrArray *functions);
void reef_otf2_samples_free(struct reef_otf2_samples *samples);

// Writes the sibling's files, given the thread's location in the whole trace. Call it after all other events,
// because its regions follow theirs.
bool reef_otf2_write_samples(struct reef_otf2_samples *samples, struct reef_reading *reading,
                             uint32_t location, const struct reef_file_sink *sink, struct reef_damage *damage,
                             GError **error);

// All members of a crew call this once they have written theirs.
void reef_otf2_samples_sum(struct reef_otf2_samples *samples);

// Those of the sibling of one of the excerpt's locations.
uint64_t reef_otf2_sample_events(const struct reef_otf2_samples *samples, uint32_t location);

// Defines the sibling of a location, if it has one.
void reef_otf2_define_sample_location(struct reef_otf2_writer *writer, uint32_t location, const char *name);
void reef_otf2_define_sampled_regions(struct reef_otf2_writer *writer);

#endif
