// Writes a view of a trace as a plain OTF2 archive that follows Score-P's conventions.
#ifndef REEF_OTF2_EXPORT_H
#define REEF_OTF2_EXPORT_H

#include "viz-export/export.h"
#include "viz-export/otf2_definitions.h"
#include "viz-export/otf2_event_file.h"

// What an archive adds to its folder, the anchor last. Ends with NULL.
extern const char *const reef_otf2_parts[];

// Makes FOLDER/traces.otf2, in a folder that has none of those parts. All members of a crew call this and
// the next together.
bool reef_export_otf2(struct reef_export *export, const char *folder, GError **error);

// The same, but the locations' files are only measured. NULL if it fails. `export` must outlive the outline.
struct reef_otf2_outline *reef_otf2_outline_new(struct reef_export *export, const char *folder,
                                                GError **error);
void reef_otf2_outline_free(struct reef_otf2_outline *outline);

// Writes the files of all locations of the process that this location of the archive would belong to.
bool reef_otf2_fill_in(struct reef_otf2_outline *outline, uint64_t location,
                       const struct reef_file_sink *sink, GError **error);

#endif
