#include "viz-export/html/grid.h"

#include "viz-export/html/json.h"

#include <math.h>

enum { MOST_BINS = 32768, OVERVIEW_BINS = 400 };

struct cell {
    uint64_t ns[REEF_LAYERS];
    uint64_t label_ns;
    uint32_t label; // the one that took longest on any one location
};

struct reef_grid {
    const struct reef_rows *rows;
    const struct reef_labels *labels;
    uint32_t bins;
    uint64_t bin_ns;
    struct cell *cells;
    GMutex mutex;
};

struct reef_strip {
    struct reef_grid *grid;
    struct cell *cells;
    uint32_t first_bin; // REEF_NONE while it is empty
    uint32_t bin;
    uint64_t bin_end_ns;
    uint64_t *label_ns; // in that bin
    GArray *touched;
};

struct reef_grid *reef_grid_new(const struct reef_rows *rows, const struct reef_labels *labels,
                                uint32_t most_cells)
{
    struct reef_grid *grid = g_new(struct reef_grid, 1);
    uint64_t bin_ns = rows->trace->duration_ns / MIN(most_cells / MAX(rows->all->len, 1), MOST_BINS) + 1;
    uint32_t bins = (uint32_t)(rows->trace->duration_ns / bin_ns) + 1;
    *grid =
        (struct reef_grid){rows, labels, bins, bin_ns, .cells = g_new0(struct cell, bins * rows->all->len)};
    g_mutex_init(&grid->mutex);
    return grid;
}

void reef_grid_free(struct reef_grid *grid)
{
    g_mutex_clear(&grid->mutex);
    g_free(grid->cells);
    g_free(grid);
}

uint64_t reef_grid_bin_ns(const struct reef_grid *grid)
{
    return grid->bin_ns;
}

static struct cell *cells_of(const struct reef_grid *grid, uint32_t row)
{
    return &grid->cells[(size_t)row * grid->bins];
}

void reef_grid_add(struct reef_grid *grid, uint32_t row, unsigned layer, uint64_t begin_ns, uint64_t end_ns)
{
    end_ns = MIN(end_ns, grid->rows->trace->duration_ns);
    for (uint64_t bin = begin_ns / grid->bin_ns; begin_ns < end_ns; bin++) {
        uint64_t part_ns = MIN(end_ns - begin_ns, grid->bin_ns - begin_ns % grid->bin_ns);
        cells_of(grid, row)[bin].ns[layer] += part_ns;
        begin_ns += part_ns;
    }
}

struct reef_strip *reef_strip_new(struct reef_grid *grid)
{
    struct reef_strip *strip = g_new(struct reef_strip, 1);
    *strip = (struct reef_strip){.grid = grid,
                                 .cells = g_new0(struct cell, grid->bins),
                                 .first_bin = REEF_NONE,
                                 .label_ns = g_new0(uint64_t, grid->labels->count),
                                 .touched = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return strip;
}

void reef_strip_free(struct reef_strip *strip)
{
    g_array_unref(strip->touched);
    g_free(strip->label_ns);
    g_free(strip->cells);
    g_free(strip);
}

static void nominate(struct cell *cell, uint32_t label, uint64_t label_ns)
{
    if (label_ns > cell->label_ns || (label_ns == cell->label_ns && label < cell->label)) {
        cell->label = label;
        cell->label_ns = label_ns;
    }
}

static void close_bin(struct reef_strip *strip)
{
    const struct reef_labels *labels = strip->grid->labels;
    struct cell *cell = &strip->cells[strip->bin];
    for (guint i = 0; i < strip->touched->len; i++) {
        uint32_t label = g_array_index(strip->touched, uint32_t, i);
        cell->ns[labels->activities[label]] += strip->label_ns[label];
        if (label != labels->nothing)
            nominate(cell, label, strip->label_ns[label]);
        strip->label_ns[label] = 0;
    }
    g_array_set_size(strip->touched, 0);
}

void reef_strip_add(struct reef_strip *strip, uint32_t label, uint64_t begin_ns, uint64_t end_ns)
{
    const struct reef_grid *grid = strip->grid;
    end_ns = MIN(end_ns, grid->rows->trace->duration_ns);
    while (begin_ns < end_ns) {
        if (begin_ns >= strip->bin_end_ns) {
            close_bin(strip);
            strip->bin = (uint32_t)(begin_ns / grid->bin_ns);
            strip->bin_end_ns = begin_ns + MIN(grid->bin_ns - begin_ns % grid->bin_ns, UINT64_MAX - begin_ns);
            strip->first_bin = MIN(strip->first_bin, strip->bin);
        }
        if (strip->label_ns[label] == 0)
            g_array_append_val(strip->touched, label);
        uint64_t until_ns = MIN(end_ns, strip->bin_end_ns);
        strip->label_ns[label] += until_ns - begin_ns;
        begin_ns = until_ns;
    }
}

void reef_strip_finish(struct reef_strip *strip, uint32_t row)
{
    close_bin(strip);
    g_mutex_lock(&strip->grid->mutex);
    struct cell *totals = cells_of(strip->grid, row);
    for (uint32_t bin = strip->first_bin; bin <= strip->bin; bin++) {
        for (unsigned activity = 0; activity < REEF_ACTIVITIES; activity++)
            totals[bin].ns[activity] += strip->cells[bin].ns[activity];
        nominate(&totals[bin], strip->cells[bin].label, strip->cells[bin].label_ns);
        strip->cells[bin] = (struct cell){0};
    }
    g_mutex_unlock(&strip->grid->mutex);
    strip->first_bin = REEF_NONE;
    strip->bin_end_ns = 0;
}

// The time that fills a cell. A process's threads or streams can together be busy for longer than the bin.
static double capacity_of(const struct cell *cell, double least_ns)
{
    double busy_ns = 0;
    for (unsigned activity = 0; activity < REEF_ACTIVITIES; activity++)
        busy_ns += (double)cell->ns[activity];
    return MAX(busy_ns, least_ns);
}

// Per cent, by layer and then by bin. What happened at all gets at least 1; a layer without any is empty.
static void write_shares(GString *json, const struct cell *cells, uint32_t bins, double bin_ns,
                         uint32_t processes)
{
    reef_json_open(json, "shares", '[');
    for (unsigned layer = 0; layer < REEF_LAYERS; layer++) {
        uint32_t count = bins;
        while (count > 0 && cells[count - 1].ns[layer] == 0)
            count--;
        reef_json_open(json, NULL, '[');
        for (const struct cell *cell = cells; cell < cells + count; cell++) {
            // There is one critical path, however many processes share the row.
            double whole_ns = layer == REEF_LAYER_PATH ? bin_ns : capacity_of(cell, bin_ns * processes);
            double percent = round(100 * (double)cell->ns[layer] / whole_ns);
            reef_json_integer(json, NULL, cell->ns[layer] ? (uint64_t)CLAMP(percent, 1, 100) : 0);
        }
        reef_json_close(json, ']');
    }
    reef_json_close(json, ']');
}

void reef_write_bins(GString *json, const struct reef_grid *grid, uint32_t row, bool *is_used)
{
    const struct cell *cells = cells_of(grid, row);
    write_shares(json, cells, grid->bins, (double)grid->bin_ns, reef_row_at(grid->rows, row)->processes);
    reef_json_open(json, "labels", '[');
    for (const struct cell *cell = cells; cell < cells + grid->bins; cell++) {
        is_used[cell->label] |= cell->label_ns > 0;
        reef_json_integer(json, NULL, cell->label_ns > 0 ? cell->label + 1 : 0);
    }
    reef_json_close(json, ']');
}

// Those that have a rank, or the helpers if there are no others.
static bool belongs_in_overview(const struct reef_rows *rows, const struct reef_row *row)
{
    return row->last_process < rows->trace->ranked_processes || rows->trace->ranked_processes == 0;
}

static void write_band(GString *json, const char *key, const struct reef_grid *grid, enum reef_row_kind kind,
                       uint32_t merged)
{
    g_autofree struct cell *cells = g_new0(struct cell, OVERVIEW_BINS);
    struct cell total = {0};
    uint32_t processes = 0;
    uint32_t previous = REEF_NONE;
    for (uint32_t index = 0; index < grid->rows->all->len; index++) {
        const struct reef_row *row = reef_row_at(grid->rows, index);
        if (row->kind != kind || !belongs_in_overview(grid->rows, row))
            continue;
        processes += row->last_process != previous ? row->processes : 0;
        previous = row->last_process;
        for (uint32_t bin = 0; bin < grid->bins; bin++) {
            for (unsigned layer = 0; layer < REEF_LAYERS; layer++) {
                cells[bin / merged].ns[layer] += cells_of(grid, index)[bin].ns[layer];
                total.ns[layer] += cells_of(grid, index)[bin].ns[layer];
            }
        }
    }
    reef_json_open(json, key, '{');
    reef_json_integer(json, "processes", processes);
    write_shares(json, cells, OVERVIEW_BINS, (double)grid->bin_ns * merged, processes);
    reef_json_open(json, "totals", '[');
    for (unsigned layer = 0; layer < REEF_LAYERS; layer++)
        reef_json_integer(json, NULL, total.ns[layer]);
    reef_json_close(json, ']');
    reef_json_close(json, '}');
}

void reef_write_overview(GString *json, const struct reef_grid *grid)
{
    uint32_t merged = (grid->bins + OVERVIEW_BINS - 1) / OVERVIEW_BINS;
    reef_json_open(json, "overview", '{');
    reef_json_integer(json, "binLength", grid->bin_ns * merged);
    write_band(json, "main", grid, REEF_ROW_MAIN, merged);
    write_band(json, "gpu", grid, REEF_ROW_GPU, merged);
    reef_json_close(json, '}');
}
