#include "viz-export/clip.h"

#include "archive/keyed.h"

#include <otf2/OTF2_Events.h>

struct last_value {
    struct reef_key key; // location and counter
    struct reef_event event;
};

struct reef_clip {
    const struct reef_trace *trace;
    const struct reef_view *view;
    reef_event_sink *sink;
    void *context;
    bool has_begun;
    GHashTable *last_values;
    uint32_t first;
    uint32_t count;
    GArray *under_way[]; // by location: the events that began something, oldest first
};

struct reef_clip *reef_clip_new(const struct reef_export *export, uint32_t first, uint32_t count,
                                reef_event_sink *sink, void *context)
{
    struct reef_clip *clip = g_malloc0(sizeof *clip + count * sizeof(GArray *));
    *clip = (struct reef_clip){export->trace, export->view,           sink,  context,
                               false,         reef_keyed_new(g_free), first, count};
    return clip;
}

void reef_clip_free(struct reef_clip *clip)
{
    for (uint32_t i = 0; i < clip->count; i++)
        g_clear_pointer(&clip->under_way[i], g_array_unref);
    g_hash_table_unref(clip->last_values);
    g_free(clip);
}

// The record that ends what the event begins, or 0.
static uint8_t ended_by(const struct reef_event *event, bool is_on_gpu)
{
    switch (event->type) {
    case REEF_ENTER:
        return REEF_LEAVE;
    case REEF_PROGRAM_BEGIN:
        return REEF_PROGRAM_END;
    case REEF_THREAD_BEGIN:
        return REEF_THREAD_END;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
        return is_on_gpu ? REEF_RMA_COMPLETE_BLOCKING : 0;
    case REEF_MEASUREMENT_ON_OFF:
        return event->field[0] == OTF2_MEASUREMENT_OFF ? REEF_MEASUREMENT_ON_OFF : 0;
    default:
        return 0;
    }
}

static bool may_end_something(uint8_t type)
{
    return type == REEF_LEAVE || type == REEF_PROGRAM_END || type == REEF_THREAD_END ||
           type == REEF_RMA_COMPLETE_BLOCKING || type == REEF_MEASUREMENT_ON_OFF;
}

static void follow(struct reef_clip *clip, uint32_t location, const struct reef_event *event)
{
    bool is_on_gpu = reef_location_at(clip->trace, location)->is_gpu;
    GArray **under_way = &clip->under_way[location - clip->first];
    if (ended_by(event, is_on_gpu)) {
        if (!*under_way)
            *under_way = g_array_new(FALSE, FALSE, sizeof *event);
        g_array_append_vals(*under_way, event, 1);
        return;
    }
    for (guint i = *under_way && may_end_something(event->type) ? (*under_way)->len : 0; i-- > 0;) {
        if (ended_by(&g_array_index(*under_way, struct reef_event, i), is_on_gpu) == event->type) {
            g_array_remove_index(*under_way, i);
            return;
        }
    }
}

static void remember_value(struct reef_clip *clip, uint32_t location, const struct reef_event *event)
{
    struct last_value *last = reef_keyed_ensure(
        clip->last_values, REEF_KEY(location, (uint32_t)event->field[REEF_METRIC_COUNTER]), sizeof *last);
    last->event = *event;
    reef_event_drop_attributes(&last->event); // they describe the change
}

static void repeat_at_start(const struct reef_clip *clip, uint32_t location, struct reef_event event)
{
    uint32_t process = reef_location_at(clip->trace, location)->process;
    event.time = clip->view->from_ns;
    event.made_up = true;
    if (event.time <= reef_process_at(clip->trace, process)->end_ns ||
        (event.type != REEF_METRIC && event.type != REEF_MEASUREMENT_ON_OFF))
        clip->sink(clip->context, location, &event);
}

static void begin_window(struct reef_clip *clip)
{
    for (uint32_t i = 0; i < clip->count; i++)
        for (guint level = 0; clip->under_way[i] && level < clip->under_way[i]->len; level++)
            repeat_at_start(clip, clip->first + i,
                            g_array_index(clip->under_way[i], struct reef_event, level));
    g_autoptr(GPtrArray) values = reef_keyed_sorted(clip->last_values);
    for (guint i = 0; i < values->len; i++) {
        const struct last_value *last = values->pdata[i];
        repeat_at_start(clip, last->key.part[0], last->event);
    }
    clip->has_begun = true;
}

static void end_early(const struct reef_clip *clip, uint32_t location, const struct reef_event *beginning)
{
    struct reef_event end = {.time = clip->view->until_ns,
                             .type = ended_by(beginning, true),
                             .made_up = true,
                             .site = REEF_NONE,
                             .field = {beginning->field[0]}};
    if (end.type == REEF_PROGRAM_END)
        end.field[0] = (uint64_t)OTF2_UNDEFINED_INT64;
    else if (end.type == REEF_THREAD_END)
        end.field[1] = OTF2_UNDEFINED_UINT64;
    else if (end.type == REEF_RMA_COMPLETE_BLOCKING)
        end.field[1] = beginning->field[REEF_TRANSFER_ID];
    if (end.type != REEF_MEASUREMENT_ON_OFF)
        clip->sink(clip->context, location, &end);
}

static void end_window(const struct reef_clip *clip)
{
    for (uint32_t i = clip->count; i-- > 0;)
        for (guint level = clip->under_way[i] ? clip->under_way[i]->len : 0; level-- > 0;)
            end_early(clip, clip->first + i, &g_array_index(clip->under_way[i], struct reef_event, level));
}

bool reef_clip_pass(struct reef_clip *clip, uint32_t location, struct reef_event *event)
{
    if (event->time >= clip->view->from_ns && !clip->has_begun)
        begin_window(clip);
    if (event->time > clip->view->until_ns) {
        end_window(clip);
        return false;
    }
    if (!clip->has_begun || clip->view->until_ns < UINT64_MAX)
        follow(clip, location, event);
    if (event->type == REEF_BUFFER_FLUSH)
        event->field[0] = MIN(event->field[0], clip->view->until_ns);
    if (clip->has_begun)
        clip->sink(clip->context, location, event);
    else if (event->type == REEF_METRIC)
        remember_value(clip, location, event);
    return true;
}
