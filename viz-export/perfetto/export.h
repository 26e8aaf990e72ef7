// Writes a view of a trace in Perfetto's format, as one stream in the order of time.
#ifndef REEF_PERFETTO_EXPORT_H
#define REEF_PERFETTO_EXPORT_H

#include "viz-export/export.h"

#include <stdio.h>

// Without `out` it is only measured. A failed write ends the export early, and shows in ferror.
void reef_export_perfetto(struct reef_export *export, FILE *out);

#endif
