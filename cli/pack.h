// Giving back what `pack` took.
#ifndef REEF_CLI_PACK_H
#define REEF_CLI_PACK_H

#include "archive/trace.h"

// For a trace that is an OTF2 archive, plain or packed: writes all its files to `folder`, byte for byte.
// This is what `export` does with it unless a view is asked for. Returns the exit status.
int reef_export_unchanged(const struct reef_trace *trace, const char *folder, bool force, unsigned threads);

#endif
