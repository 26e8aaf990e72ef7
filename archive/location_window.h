// A location's reader in a window of time: what is open at an edge is entered or left there.
#ifndef REEF_LOCATION_WINDOW_H
#define REEF_LOCATION_WINDOW_H

#include "archive/location_reader.h"
#include "archive/view.h"

void reef_edges_start(struct reef_location_reader *reader, const struct reef_view *view);

// NULL at the end.
struct reef_event *reef_edges_next(struct reef_location_reader *reader);

#endif
