#include "archive/location_window.h"

#include "archive/location_mending.h"

struct reef_window_edges {
    enum { BEFORE, OPENING, WITHIN, AFTER } stage;
    uint32_t open_at_start;
    struct reef_event last_enter; // before the window, for its attributes
};

void reef_edges_start(struct reef_location_reader *reader, const struct reef_view *view)
{
    reader->edges = g_new0(struct reef_window_edges, 1);
    reader->begun = reader->ended = true;
    if (reader->location->end_ns < view->from_ns || reader->location->begin_ns > view->until_ns)
        reader->edges->stage = AFTER;
    else
        reef_frame_merge_skip(&reader->merge, reader->clock, view->from_ns);
}

static void come_to_window(struct reef_location_reader *reader)
{
    struct reef_window_edges *edges = reader->edges;
    uint64_t from_ns = reader->trace->view->from_ns;
    struct reef_open_frame *frame;
    while ((frame = reef_next_frame(reader))) {
        uint64_t ticks = frame->follows_gap ? frame->header.base_ticks : frame->ticks;
        if (reef_clock_convert(reader->clock, &reader->piece, ticks) >= from_ns)
            break;
        reader->held = frame->follows_gap ? frame : NULL;
        const struct reef_event *event =
            reader->held ? reef_bridge_gap(reader, frame) : reef_take_event(reader, frame);
        if (event && event->type == REEF_ENTER)
            edges->last_enter = *event;
    }
    reader->held = frame;
    reader->gaps = 0;
    reader->now = MAX(reader->now, from_ns);
    edges->open_at_start = frame || !reef_is_cut_short(reader) ? reader->depth : 0;
    reader->depth = 0;
    edges->stage = OPENING;
}

static struct reef_event *open_again(struct reef_location_reader *reader)
{
    const struct reef_open_region *open = &reader->stack[reader->depth];
    struct reef_event *event = &reader->edges->last_enter;
    if (event->type != REEF_ENTER || event->time != open->entered_ns || event->field[0] != open->region)
        event = reef_make_up(reader, REEF_ENTER, open->region);
    event->time = reader->now;
    event->site = open->site;
    return reef_enter_region(reader, event);
}

struct reef_event *reef_edges_next(struct reef_location_reader *reader)
{
    struct reef_window_edges *edges = reader->edges;
    uint64_t until_ns = reader->trace->view->until_ns;
    if (edges->stage == BEFORE)
        come_to_window(reader);
    if (edges->stage == OPENING && reader->depth < edges->open_at_start)
        return open_again(reader);
    edges->stage = MAX(edges->stage, WITHIN);
    while (edges->stage == WITHIN) {
        struct reef_open_frame *frame = reef_next_frame(reader);
        if (!frame &&
            (reader->location->end_ns <= until_ns || (reader->depth > 0 && reef_is_cut_short(reader))))
            return reef_finish_location(reader);
        if (!frame || (!frame->follows_gap &&
                       reef_clock_convert(reader->clock, &reader->piece, frame->ticks) > until_ns))
            break;
        struct reef_event *event = reef_mend_next(reader, frame);
        if (event && event->time <= until_ns)
            return event;
    }
    edges->stage = AFTER;
    reader->now = MAX(reader->now, until_ns);
    return reader->depth > 0 ? reef_close_innermost(reader) : NULL;
}
