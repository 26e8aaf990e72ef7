// The table `gpus`: how each device's time was used, by all the ranks that share it.
#ifndef REEF_GPU_USE_H
#define REEF_GPU_USE_H

#include "analyzer/table.h"
#include "archive/location_reader.h"

struct reef_gpu_use;

struct reef_gpu_use *reef_gpu_use_new(const struct reef_trace *trace);

// Wants the events of all processes, in time order.
void reef_gpu_use_see(struct reef_gpu_use *use, const struct reef_location_reader *reader,
                      const struct reef_event *event);

// Adds the table, and frees all.
void reef_gpu_use_finish(struct reef_gpu_use *use, struct reef_report *report);

#endif
