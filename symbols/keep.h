// Writes the names that a trace needs into it, so that it can be read without the binaries.
#ifndef REEF_SYMBOLS_KEEP_H
#define REEF_SYMBOLS_KEEP_H

#include "symbols/names.h"

// Makes the file of names in `folder`. Binaries that are missing or have changed are left out.
bool reef_write_kept_names(const struct reef_trace *trace, struct reef_names *names, unsigned threads,
                           const char *folder, GError **error);

#endif
