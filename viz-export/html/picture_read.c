// The pass over the events that fills a picture.
#include "viz-export/html/picture.h"

#include "archive/parallel.h"
#include "archive/progress.h"

enum { MOST_EXACT_EVENTS = 1500000 };

struct call {
    uint32_t label;
    uint32_t node;
    uint64_t begin_ns;
};

struct worker {
    struct reef_picture *picture;
    struct reef_strip *strip;
    struct reef_region_tree *tree;
    GHashTable *readings;

    // Of the location in hand. The first call stands for the time outside of any.
    struct call *calls;
    uint32_t depth;
    GArray *steps; // may be NULL
    bool counts_gaps;
    bool in_transfer;
    uint64_t now_ns;
};

static void *start_worker(void *picture)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){.picture = picture,
                              .tree = reef_region_tree_new(),
                              .readings = reef_readings_new(),
                              .calls = g_new(struct call, REEF_MAX_DEPTH + 2)};
    worker->strip = reef_strip_new(worker->picture->grid);
    return worker;
}

static void end_worker(void *picture, void *data)
{
    (void)picture;
    struct worker *worker = data;
    reef_strip_free(worker->strip);
    reef_region_tree_free(worker->tree);
    g_hash_table_unref(worker->readings);
    g_free(worker->calls);
    g_free(worker);
}

static void pass_time(struct worker *worker, uint64_t until_ns)
{
    if (until_ns <= worker->now_ns)
        return;
    if (worker->depth > 0 || worker->counts_gaps) {
        reef_strip_add(worker->strip, worker->calls[worker->depth].label, worker->now_ns, until_ns);
        reef_region_tree_add(worker->tree, worker->calls[0].node, until_ns - worker->now_ns);
    }
    worker->now_ns = until_ns;
}

static void add_step(struct worker *worker, uint32_t label_plus_one)
{
    if (worker->steps)
        g_array_append_vals(worker->steps, &(struct reef_step){worker->now_ns, label_plus_one}, 1);
}

static void enter(struct worker *worker, uint32_t label)
{
    uint32_t node = reef_region_tree_enter(worker->tree, worker->calls[worker->depth].node, label);
    worker->calls[++worker->depth] = (struct call){label, node, worker->now_ns};
    add_step(worker, label + 1);
}

static void leave(struct worker *worker)
{
    const struct call *call = &worker->calls[worker->depth--];
    reef_region_tree_add(worker->tree, call->node, worker->now_ns - call->begin_ns);
    add_step(worker, 0);
}

// Nothing nests in a transfer, so whatever comes next ends it.
static void move_to(struct worker *worker, uint64_t time_ns)
{
    pass_time(worker, time_ns);
    if (worker->in_transfer)
        leave(worker);
    worker->in_transfer = false;
}

static void see(struct worker *worker, const struct reef_location *location, const struct reef_event *event)
{
    const struct reef_labels *labels = worker->picture->labels;
    if (event->type == REEF_ENTER) {
        move_to(worker, event->time);
        enter(worker, labels->of_region[event->field[REEF_REGION_FIELD]]);
    } else if (event->type == REEF_LEAVE) {
        move_to(worker, event->time);
        leave(worker);
    } else if (event->type == REEF_METRIC) {
        reef_readings_see(worker->readings, worker->picture->curves, event);
    } else if (location->is_gpu && (event->type == REEF_RMA_PUT || event->type == REEF_RMA_GET)) {
        move_to(worker, event->time);
        enter(worker, reef_label_of_transfer(labels, location, event));
        worker->in_transfer = true;
    } else if (location->is_gpu && event->type == REEF_RMA_COMPLETE_BLOCKING) {
        move_to(worker, event->time);
    }
}

static void read_location(struct worker *worker, struct reef_reading *reading, uint32_t id)
{
    const struct reef_picture *picture = worker->picture;
    const struct reef_location *location = reef_location_at(picture->trace, id);
    uint32_t row = picture->rows->of_location[id];
    worker->calls[0] = (struct call){.label = picture->labels->nothing,
                                     .node = location->is_gpu ? REEF_TREE_GPU : REEF_TREE_CPU};
    worker->steps = picture->steps && row != REEF_NONE ? picture->steps->pdata[row] : NULL;
    // Outside of their calls, other threads are as likely to sleep as to compute.
    worker->counts_gaps = row != REEF_NONE && reef_row_at(picture->rows, row)->kind == REEF_ROW_MAIN;
    worker->now_ns = location->begin_ns;

    struct reef_damage counted_by_analysis = {0};
    struct reef_location_reader *reader = reef_location_reader_new(reading, id, &counted_by_analysis);
    for (const struct reef_event *event; (event = reef_location_reader_next(reader));)
        if (row != REEF_NONE || event->type == REEF_METRIC)
            see(worker, location, event);
    reef_location_reader_free(reader);
    move_to(worker, worker->in_transfer ? worker->now_ns : location->end_ns);
    if (row != REEF_NONE)
        reef_strip_finish(worker->strip, row);
}

static void read_process(void *picture, void *worker, struct reef_reading *reading, uint32_t index)
{
    (void)picture;
    const struct reef_process *process = reef_process_at(reading->trace, index);
    for (uint32_t i = 0; i < process->location_count; i++)
        read_location(worker, reading, process->first_location + i);
}

static void gather_process(void *context, void *data, uint32_t index)
{
    (void)index;
    struct reef_picture *picture = context;
    struct worker *worker = data;
    reef_curves_gather(picture->curves, worker->readings);
    reef_region_tree_move(picture->tree, worker->tree);
}

static void *read_arrows(void *context)
{
    const struct reef_picture *picture = context;
    reef_for_each_arrow(picture->trace, reef_overlays_see_arrow, picture->overlays);
    return NULL;
}

void reef_picture_read(struct reef_picture *picture, const struct reef_report *report, unsigned threads)
{
    uint64_t events = reef_table_get(reef_report_find(report, "run"), 0, "events").number;
    if (events <= MOST_EXACT_EVENTS / picture->runs && !picture->rows->are_grouped &&
        reef_overlays_have_all_marks(picture->overlays)) {
        picture->steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        for (guint row = 0; row < picture->rows->all->len; row++)
            g_ptr_array_add(picture->steps, g_array_new(FALSE, FALSE, sizeof(struct reef_step)));
    }
    bool has_messages = reef_table_rows(reef_report_find(report, "messages")) > 0;
    REEF_READING_STAGE("Drawing", picture->trace, has_messages ? 2 : 1);
    GThread *arrows =
        has_messages && threads > 1 ? g_thread_try_new("arrows", read_arrows, picture, NULL) : NULL;
    reef_for_each_task(picture->trace, arrows ? threads - 1 : threads, picture->trace->processes->len,
                       &(struct reef_parallel_job){picture, start_worker, end_worker, read_process,
                                                   .gather = gather_process});
    if (arrows)
        g_thread_join(arrows);
    else if (has_messages)
        read_arrows(picture);
}
