#include "viz-export/html/picture.h"

#include "viz-export/html/json.h"

enum {
    MOST_CELLS = 1 << 18,
    MOST_OVERLAYS = 200000,
    MOST_ARROWS_OVER_BINS = 50000,
    MOST_BYTES_OF_NAMES = 1 << 20,
};

struct reef_picture *reef_picture_new(const struct reef_trace *trace, unsigned runs)
{
    struct reef_picture *picture = g_new(struct reef_picture, 1);
    *picture = (struct reef_picture){.trace = trace,
                                     .runs = runs,
                                     .labels = reef_labels_new(trace),
                                     .rows = reef_rows_new(trace),
                                     .curves = reef_curves_new(trace),
                                     .tree = reef_region_tree_new()};
    picture->grid = reef_grid_new(picture->rows, picture->labels, MOST_CELLS / runs);
    picture->overlays = reef_overlays_new(picture->rows, picture->grid, MOST_OVERLAYS / runs);
    return picture;
}

void reef_picture_free(struct reef_picture *picture)
{
    g_clear_pointer(&picture->steps, g_ptr_array_unref);
    reef_region_tree_free(picture->tree);
    reef_curves_free(picture->curves);
    reef_overlays_free(picture->overlays);
    reef_grid_free(picture->grid);
    reef_rows_free(picture->rows);
    reef_labels_free(picture->labels);
    g_free(picture);
}

// Two numbers for each: the time since the one before, and the label plus one.
static void write_steps(GString *json, const GArray *steps, bool *is_used)
{
    uint64_t previous_ns = 0;
    reef_json_open(json, "steps", '[');
    for (guint i = 0; i < steps->len; i++) {
        const struct reef_step *step = &g_array_index(steps, struct reef_step, i);
        reef_json_integer(json, NULL, step->time_ns - previous_ns);
        reef_json_integer(json, NULL, step->label_plus_one);
        if (step->label_plus_one)
            is_used[step->label_plus_one - 1] = true;
        previous_ns = step->time_ns;
    }
    reef_json_close(json, ']');
}

// Each is its id plus one, its activity and, while there is room, its name.
static void write_labels(GString *json, const struct reef_picture *picture, const bool *is_used)
{
    gsize limit = json->len + MOST_BYTES_OF_NAMES / picture->runs;
    reef_json_open(json, "labels", '[');
    for (uint32_t label = 0; label < picture->labels->count; label++) {
        if (!is_used[label])
            continue;
        reef_json_open(json, NULL, '[');
        reef_json_integer(json, NULL, label + 1);
        reef_json_integer(json, NULL, picture->labels->activities[label]);
        g_autofree char *name = json->len < limit ? reef_label_name(picture->labels, label) : NULL;
        if (name)
            reef_json_name(json, NULL, name);
        reef_json_close(json, ']');
    }
    reef_json_close(json, ']');
}

void reef_write_timeline(GString *json, const struct reef_picture *picture, bool may_be_exact)
{
    bool is_exact = may_be_exact && picture->steps;
    g_autofree bool *is_used = g_new0(bool, picture->labels->count);
    reef_json_open(json, NULL, '{');
    reef_json_integer(json, "binLength", is_exact ? 0 : reef_grid_bin_ns(picture->grid));
    reef_json_literal(json, "isGrouped", picture->rows->are_grouped ? "true" : "false");
    reef_json_open(json, "rows", '[');
    for (uint32_t row = 0; row < picture->rows->all->len; row++) {
        reef_json_open(json, NULL, '{');
        reef_describe_row(json, picture->rows, row);
        if (is_exact)
            write_steps(json, picture->steps->pdata[row], is_used);
        else
            reef_write_bins(json, picture->grid, row, is_used);
        reef_json_close(json, '}');
    }
    reef_json_close(json, ']');
    write_labels(json, picture, is_used);
    if (is_exact)
        reef_write_marks(json, picture->overlays);
    reef_write_arrows(json, picture->overlays,
                      (is_exact ? MOST_OVERLAYS : MOST_ARROWS_OVER_BINS) / picture->runs);
    reef_json_close(json, '}');
}
