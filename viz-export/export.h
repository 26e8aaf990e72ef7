// What the exports of a timeline have in common.
#ifndef REEF_EXPORT_H
#define REEF_EXPORT_H

#include "archive/view.h"
#include "symbols/names.h"

struct reef_export {
    const struct reef_trace *trace;
    struct reef_names *names;
    const struct reef_view *view;
    const GArray *marks; // struct reef_mark, all within the view; may be NULL
    unsigned threads;
    uint64_t most_bytes; // unless 0, the export stops soon after it has passed them

    // Results.
    uint64_t events;
    uint64_t bytes;
    uint64_t cut_messages; // ends in the view that it leaves out, because the other end is not there
    bool has_losses;
};

typedef void reef_event_sink(void *context, uint32_t location, struct reef_event *event);

#endif
