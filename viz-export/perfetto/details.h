// What Perfetto shows of a slice besides its name: the attributes of its events, and the bytes that it moved.
#ifndef REEF_PERFETTO_DETAILS_H
#define REEF_PERFETTO_DETAILS_H

#include "archive/trace.h"
#include "viz-export/perfetto/packets.h"

void reef_detail_attributes(struct reef_packets *packets, const struct reef_trace *trace,
                            const struct reef_event *event);

// The records within one call, summed up.
struct reef_traffic {
    struct reef_direction {
        uint64_t messages;
        uint64_t bytes;
        uint32_t peer; // REEF_NONE if there are several, and likewise the tag
        uint32_t tag;
    } sent, received;
    uint32_t comm; // one more than its id; 0 for none
    uint32_t file; // likewise
    uint64_t file_bytes;
};

void reef_traffic_add(struct reef_traffic *traffic, const struct reef_trace *trace, uint32_t location,
                      const struct reef_event *event);
void reef_detail_traffic(struct reef_packets *packets, const struct reef_trace *trace,
                         const struct reef_traffic *traffic);

#endif
