// The part of a process's holdups that concerns its GPUs.
#ifndef REEF_GPU_HOLDUPS_H
#define REEF_GPU_HOLDUPS_H

#include "analyzer/explain/holdups.h"

struct reef_gpu_holdups *reef_gpu_holdups_new(const struct reef_trace *trace,
                                              const struct reef_process *process, struct reef_gpu_user *user);
void reef_gpu_holdups_free(struct reef_gpu_holdups *gpus);
void reef_see_stream(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                     const struct reef_event *event);
void reef_see_cuda_call(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                        const struct reef_event *event);

#endif
