// Joins the two ends of each piece of GPU work and of each CUDA call, whose attributes are on the first.
#ifndef REEF_SPANS_H
#define REEF_SPANS_H

#include "archive/location_reader.h"

enum reef_span_kind {
    REEF_SPAN_CALL,
    REEF_SPAN_KERNEL,
    REEF_SPAN_GRAPH,
    REEF_SPAN_MEMSET,
    REEF_SPAN_COPY,
    REEF_SPAN_MIGRATION,
    REEF_SPAN_FAULTS,
    REEF_SPAN_KINDS
};
enum { REEF_GPU_SPANS = (1 << REEF_SPAN_KINDS) - 1 - (1 << REEF_SPAN_CALL) }; // as bits

struct reef_span {
    enum reef_span_kind kind;
    uint32_t correlation;
    uint64_t length_ns;
    const struct reef_event *last;
    struct reef_event first;
};

struct reef_spans;

// For a process with so many locations.
struct reef_spans *reef_spans_new(uint32_t count);
void reef_spans_free(struct reef_spans *spans);

// The span that the event ends, or NULL. Valid until the next call. Of a thread, it need see only CUDA calls.
const struct reef_span *reef_spans_see(struct reef_spans *spans, const struct reef_location_reader *reader,
                                       const struct reef_event *event);

static inline bool reef_is_part_of_message(const struct reef_span *copy)
{
    return reef_event_attribute(&copy->first, REEF_ATTRIBUTE_OWNER, REEF_NONE) != REEF_NONE;
}

// For an event of a stream.
static inline bool reef_begins_gpu_work(const struct reef_event *event)
{
    return event->type == REEF_ENTER || event->type == REEF_RMA_PUT || event->type == REEF_RMA_GET;
}

static inline bool reef_ends_gpu_work(const struct reef_event *event)
{
    return event->type == REEF_LEAVE || event->type == REEF_RMA_COMPLETE_BLOCKING;
}

static inline bool reef_is_within_nccl(const struct reef_location_reader *reader)
{
    return reader->depth > 0 && reader->stack[reader->depth - 1].family == REEF_FAMILY_NCCL;
}

// The innermost open region of one of those families, given as bits. REEF_NONE if there is none.
uint32_t reef_innermost(const struct reef_location_reader *reader, unsigned families);

enum { REEF_LABEL_FAMILIES = 1 << REEF_FAMILY_NVTX | 1 << REEF_FAMILY_USER | 1 << REEF_FAMILY_KOKKOS };

#endif
