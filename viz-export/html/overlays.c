#include "viz-export/html/overlays.h"

#include "archive/keyed.h"
#include "viz-export/html/json.h"

struct reef_overlays {
    const struct reef_rows *rows;
    struct reef_grid *grid;
    uint32_t most;
    GArray *marks; // NULL once there are too many
    GArray *arrows;
    uint64_t messages;
    unsigned halvings; // of the share of messages that is kept
};

struct reef_overlays *reef_overlays_new(const struct reef_rows *rows, struct reef_grid *grid, uint32_t most)
{
    struct reef_overlays *overlays = g_new(struct reef_overlays, 1);
    *overlays = (struct reef_overlays){rows, grid, most, g_array_new(FALSE, FALSE, sizeof(struct reef_mark)),
                                       .arrows = g_array_new(FALSE, FALSE, sizeof(struct reef_arrow))};
    return overlays;
}

void reef_overlays_free(struct reef_overlays *overlays)
{
    g_clear_pointer(&overlays->marks, g_array_unref);
    g_array_unref(overlays->arrows);
    g_free(overlays);
}

static uint32_t row_of(const struct reef_overlays *overlays, uint32_t location)
{
    return location == REEF_NONE ? REEF_NONE : overlays->rows->of_location[location];
}

static unsigned layer_of(enum reef_mark_kind kind)
{
    if (kind == REEF_MARK_GPU_SYNC || kind == REEF_MARK_GPU_IDLE)
        return REEF_LAYER_GPU_WAITS;
    return kind == REEF_MARK_CRITICAL_PATH ? REEF_LAYER_PATH : REEF_LAYER_WAITS;
}

void reef_overlays_see_mark(void *context, const struct reef_mark *mark)
{
    struct reef_overlays *overlays = context;
    uint32_t row = row_of(overlays, mark->location);
    if (row == REEF_NONE || mark->end_ns <= mark->begin_ns)
        return;
    reef_grid_add(overlays->grid, row, layer_of(mark->kind), mark->begin_ns, mark->end_ns);
    if (overlays->marks && overlays->marks->len == overlays->most)
        g_clear_pointer(&overlays->marks, g_array_unref);
    if (overlays->marks)
        g_array_append_vals(overlays->marks, mark, 1);
}

// By a hash, since every nth message of a regular pattern would belong to the same few ranks.
static bool is_kept(const struct reef_overlays *overlays, const struct reef_arrow *arrow)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (arrow->sent_ns * odd + arrow->from_location) * odd + arrow->received_ns;
    return ((hash ^ hash >> 32) * odd >> 1) <= (uint64_t)INT64_MAX >> overlays->halvings;
}

static void thin_out(struct reef_overlays *overlays, uint32_t most)
{
    enum { MOST_HALVINGS = 63 };
    struct reef_arrow *arrows = (struct reef_arrow *)overlays->arrows->data;
    while (overlays->arrows->len > most && overlays->halvings < MOST_HALVINGS) {
        overlays->halvings++;
        guint kept = 0;
        for (guint i = 0; i < overlays->arrows->len; i++)
            if (is_kept(overlays, &arrows[i]))
                arrows[kept++] = arrows[i];
        g_array_set_size(overlays->arrows, kept);
    }
    g_array_set_size(overlays->arrows, MIN(overlays->arrows->len, most));
}

void reef_overlays_see_arrow(void *context, const struct reef_arrow *arrow)
{
    struct reef_overlays *overlays = context;
    overlays->messages++;
    uint32_t from = row_of(overlays, arrow->from_location);
    uint32_t to = row_of(overlays, arrow->to_location);
    bool stays_in_group = overlays->rows->are_grouped && from == to;
    if (from == REEF_NONE || to == REEF_NONE || stays_in_group || !is_kept(overlays, arrow))
        return;
    g_array_append_vals(overlays->arrows, arrow, 1);
    thin_out(overlays, overlays->most);
}

bool reef_overlays_have_all_marks(const struct reef_overlays *overlays)
{
    return overlays->marks != NULL;
}

void reef_write_marks(GString *json, const struct reef_overlays *overlays)
{
    reef_json_open(json, "marks", '[');
    for (guint i = 0; i < overlays->marks->len; i++) {
        const struct reef_mark *mark = &g_array_index(overlays->marks, struct reef_mark, i);
        reef_json_integer(json, NULL, mark->kind);
        reef_json_integer(json, NULL, row_of(overlays, mark->location));
        reef_json_integer(json, NULL, (uint32_t)(row_of(overlays, mark->cause_location) + 1));
        reef_json_integer(json, NULL, mark->begin_ns);
        reef_json_integer(json, NULL, mark->end_ns - mark->begin_ns);
    }
    reef_json_close(json, ']');
}

static int by_sending(const void *left, const void *right)
{
    const struct reef_arrow *a = left;
    const struct reef_arrow *b = right;
    return reef_compare(a->sent_ns, b->sent_ns);
}

void reef_write_arrows(GString *json, struct reef_overlays *overlays, uint32_t most)
{
    thin_out(overlays, most);
    g_array_sort(overlays->arrows, by_sending);
    reef_json_integer(json, "messages", overlays->messages);
    reef_json_open(json, "arrows", '[');
    uint64_t previous_ns = 0;
    for (guint i = 0; i < overlays->arrows->len; i++) {
        const struct reef_arrow *arrow = &g_array_index(overlays->arrows, struct reef_arrow, i);
        reef_json_integer(json, NULL, row_of(overlays, arrow->from_location));
        reef_json_integer(json, NULL, row_of(overlays, arrow->to_location));
        reef_json_integer(json, NULL, arrow->sent_ns - previous_ns);
        reef_json_integer(json, NULL, MAX(arrow->received_ns, arrow->sent_ns) - arrow->sent_ns);
        reef_json_integer(json, NULL, arrow->bytes);
        previous_ns = arrow->sent_ns;
    }
    reef_json_close(json, ']');
}
