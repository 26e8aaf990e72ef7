// Finds both ends of each message.
#ifndef REEF_HTML_ARROWS_H
#define REEF_HTML_ARROWS_H

#include "archive/trace.h"

struct reef_arrow {
    uint32_t from_location;
    uint32_t to_location;
    uint64_t sent_ns;
    uint64_t received_ns;
    uint64_t bytes;
};

typedef void reef_arrow_visitor(void *context, const struct reef_arrow *arrow);

// Reads all ranks together, on the calling thread.
void reef_for_each_arrow(const struct reef_trace *trace, reef_arrow_visitor *visit, void *context);

#endif
