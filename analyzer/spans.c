#include "analyzer/spans.h"

// Each location has at most one open: work does not nest on a lane, and neither do the recorded calls.
struct reef_spans {
    uint32_t count;
    struct reef_span *open[]; // its `last` is NULL while it is open
};

struct reef_spans *reef_spans_new(uint32_t count)
{
    struct reef_spans *spans = g_malloc0(sizeof *spans + count * sizeof(struct reef_span *));
    spans->count = count;
    return spans;
}

void reef_spans_free(struct reef_spans *spans)
{
    for (uint32_t i = 0; i < spans->count; i++)
        g_free(spans->open[i]);
    g_free(spans);
}

// False for an event that is neither end of a span.
static bool classify(const struct reef_location_reader *reader, const struct reef_event *event,
                     enum reef_span_kind *kind)
{
    bool is_gpu = reader->location->is_gpu;
    if (event->type != REEF_ENTER && event->type != REEF_LEAVE) {
        *kind = reader->location->kind == REEF_LOCATION_STREAM ? REEF_SPAN_COPY : REEF_SPAN_MIGRATION;
        return is_gpu && (event->type == REEF_RMA_PUT || event->type == REEF_RMA_GET ||
                          event->type == REEF_RMA_COMPLETE_BLOCKING);
    }
    switch (event->family) {
    case REEF_FAMILY_CUDA_CALL:
        *kind = REEF_SPAN_CALL;
        return !is_gpu;
    case REEF_FAMILY_KERNEL:
        *kind = REEF_SPAN_KERNEL;
        return is_gpu;
    case REEF_FAMILY_GRAPH:
        *kind = REEF_SPAN_GRAPH;
        return is_gpu;
    case REEF_FAMILY_MEMSET:
        *kind = REEF_SPAN_MEMSET;
        return is_gpu;
    case REEF_FAMILY_FAULTS:
        *kind = REEF_SPAN_FAULTS;
        return is_gpu;
    default:
        return false;
    }
}

// In pieces of fixed size, which are far quicker than one of any size.
static void copy_event(struct reef_event *copy, const struct reef_event *event)
{
    memcpy(copy, event, offsetof(struct reef_event, attributes));
    for (unsigned i = 0; i < event->attribute_count; i++) {
        copy->attributes[i].id = event->attributes[i].id;
        copy->attributes[i].type = event->attributes[i].type;
        copy->attributes[i].value = event->attributes[i].value;
    }
}

const struct reef_span *reef_spans_see(struct reef_spans *spans, const struct reef_location_reader *reader,
                                       const struct reef_event *event)
{
    enum reef_span_kind kind;
    if (!classify(reader, event, &kind))
        return NULL;
    struct reef_span **place = &spans->open[reader->place];
    if (event->type == REEF_LEAVE || event->type == REEF_RMA_COMPLETE_BLOCKING) {
        struct reef_span *span = *place;
        if (!span || span->last || span->kind != kind)
            return NULL;
        span->last = event;
        span->length_ns = event->time - span->first.time;
        return span;
    }
    struct reef_span *span = *place = *place ? *place : g_new(struct reef_span, 1);
    span->kind = kind;
    span->correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
    span->last = NULL;
    copy_event(&span->first, event);
    return NULL;
}

uint32_t reef_innermost(const struct reef_location_reader *reader, unsigned families)
{
    enum { FARTHEST = 256 };
    for (uint32_t i = reader->depth; i > 0 && reader->depth - i < FARTHEST; i--)
        if (families >> reader->stack[i - 1].family & 1)
            return reader->stack[i - 1].region;
    return REEF_NONE;
}
