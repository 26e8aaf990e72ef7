// What the timeline draws over its rows: waits, the critical path and messages.
#ifndef REEF_HTML_OVERLAYS_H
#define REEF_HTML_OVERLAYS_H

#include "analyzer/marks.h"
#include "viz-export/html/arrows.h"
#include "viz-export/html/grid.h"

struct reef_overlays;

// Every mark goes into the grid. Up to `most` marks are also kept as they are, and as many messages.
struct reef_overlays *reef_overlays_new(const struct reef_rows *rows, struct reef_grid *grid, uint32_t most);
void reef_overlays_free(struct reef_overlays *overlays);

reef_mark_visitor reef_overlays_see_mark;
reef_arrow_visitor reef_overlays_see_arrow;

bool reef_overlays_have_all_marks(const struct reef_overlays *overlays);

// The array `marks`, of five numbers for each: kind, row, the cause's row plus 1 or else 0, begin, length.
void reef_write_marks(GString *json, const struct reef_overlays *overlays);

// The number `messages`, and of up to `most` of them the array `arrows`, by the time of sending. Each has
// five numbers: the two rows, the time since the send before, the time under way, bytes.
void reef_write_arrows(GString *json, struct reef_overlays *overlays, uint32_t most);

#endif
