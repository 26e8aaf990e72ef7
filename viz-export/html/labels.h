// What a location is doing. A label is a region's id, or stands for a kind of transfer, or for nothing.
#ifndef REEF_HTML_LABELS_H
#define REEF_HTML_LABELS_H

#include "archive/location_reader.h"

// Each has a colour. page/activities.js lists them in the same order.
enum reef_activity {
    REEF_ACTIVITY_UNTRACED,
    REEF_ACTIVITY_MARKED,
    REEF_ACTIVITY_MPI,
    REEF_ACTIVITY_CUDA_CALL,
    REEF_ACTIVITY_THREAD_SYNC,
    REEF_ACTIVITY_IO,
    REEF_ACTIVITY_KERNEL,
    REEF_ACTIVITY_TRANSFER,
    REEF_ACTIVITIES
};

struct reef_labels {
    const struct reef_trace *trace;
    uint32_t count;
    uint32_t nothing;    // the last label: outside of any region
    uint32_t *of_region; // namesakes share a label
    uint8_t *activities; // by label
};

struct reef_labels *reef_labels_new(const struct reef_trace *trace);
void reef_labels_free(struct reef_labels *labels);

// For the event that begins a GPU's copy or migration.
uint32_t reef_label_of_transfer(const struct reef_labels *labels, const struct reef_location *location,
                                const struct reef_event *event);

// Free with g_free.
char *reef_label_name(const struct reef_labels *labels, uint32_t label);

#endif
