// The folder that a plain archive goes to.
#ifndef REEF_ARCHIVE_FOLDER_H
#define REEF_ARCHIVE_FOLDER_H

#include "cli/output.h"

// As reef_output_folder. It also refuses to write into a trace, over the archive at `source`, or over files
// that are no part of an archive.
struct reef_output *reef_output_archive(const char *folder, const char *source, const char *const *parts,
                                        bool force);

// Whether it is one of our traces or a packed archive, or lies within one.
bool reef_lies_in_trace(const char *folder);

#endif
