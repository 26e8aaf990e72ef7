// The binned timeline: for each row and each bin of time, how long each activity took.
#ifndef REEF_HTML_GRID_H
#define REEF_HTML_GRID_H

#include "viz-export/html/labels.h"
#include "viz-export/html/rows.h"

// The activities part a location's time among them. Waits and the critical path lie on top.
enum { REEF_LAYER_WAITS = REEF_ACTIVITIES, REEF_LAYER_GPU_WAITS, REEF_LAYER_PATH, REEF_LAYERS };

struct reef_grid;

struct reef_grid *reef_grid_new(const struct reef_rows *rows, const struct reef_labels *labels,
                                uint32_t most_cells);
void reef_grid_free(struct reef_grid *grid);

// From one thread only.
void reef_grid_add(struct reef_grid *grid, uint32_t row, unsigned layer, uint64_t begin_ns, uint64_t end_ns);

// One thread's way into the grid. It takes one location at a time, in time order.
struct reef_strip;

struct reef_strip *reef_strip_new(struct reef_grid *grid);
void reef_strip_free(struct reef_strip *strip);
void reef_strip_add(struct reef_strip *strip, uint32_t label, uint64_t begin_ns, uint64_t end_ns);

// Adds the location to its row, and starts afresh.
void reef_strip_finish(struct reef_strip *strip, uint32_t row);

uint64_t reef_grid_bin_ns(const struct reef_grid *grid);

// The members `shares` and `labels` of a row's object. Sets `is_used` for those labels.
void reef_write_bins(GString *json, const struct reef_grid *grid, uint32_t row, bool *is_used);

// The object `overview`: all main threads together, and all GPU streams, in a few hundred bins.
void reef_write_overview(GString *json, const struct reef_grid *grid);

#endif
