// Samples in a plain archive: each sampled thread gets a sibling location, where its stacks are nested
// regions.
#ifndef REEF_OTF2_SAMPLES_H
#define REEF_OTF2_SAMPLES_H

#include "archive/frame_merge.h"
#include "viz-export/otf2_writer.h"

struct reef_otf2_samples *reef_otf2_samples_new(const struct reef_otf2_layout *layout);
void reef_otf2_samples_free(struct reef_otf2_samples *samples);
typedef struct reef_otf2_samples reef_otf2_samples;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_otf2_samples, reef_otf2_samples_free)

// Writes the locations' files. Call it after all other events, because its regions follow theirs.
bool reef_otf2_write_samples(struct reef_otf2_samples *samples, const char *folder,
                             struct reef_damage *damage, GError **error);

// Adds the binaries that could not be read to an array of reef_loss, with texts that stay for good.
void reef_otf2_samples_add_losses(const struct reef_otf2_samples *samples, GArray *losses);

uint64_t reef_otf2_sample_events(const struct reef_otf2_samples *samples);

// Defines the sibling of a location, if it has one.
void reef_otf2_define_sample_location(struct reef_otf2_writer *writer, uint32_t location, const char *name);
void reef_otf2_define_sampled_regions(struct reef_otf2_writer *writer);

#endif
