// What the exports call processes and locations: Score-P's names. Free with g_free or g_strfreev.
#ifndef REEF_LABELS_H
#define REEF_LABELS_H

#include "archive/trace.h"

char *reef_rank_label(const struct reef_trace *trace, uint32_t rank);
char *reef_process_label(const struct reef_trace *trace, const struct reef_process *process);
char **reef_location_labels(const struct reef_trace *trace, const struct reef_process *process);

#endif
