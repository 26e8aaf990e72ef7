// The table `gpus`: how busy each device was, and what its kernels hid. The work on one that processes share
// comes together by letters, which also tells whose work a piece waited for.
#ifndef REEF_GPU_USE_H
#define REEF_GPU_USE_H

#include "analyzer/pairing/pairing.h"

enum reef_gpu_activity { REEF_GPU_KERNEL, REEF_GPU_COPY, REEF_GPU_MEMSET, REEF_GPU_MPI, REEF_GPU_ACTIVITIES };

struct reef_device_use {
    uint32_t first_user; // a process
    uint32_t users;
    uint32_t processes; // those of them that are in the view
    uint64_t begin_ns;  // of the first of those
    uint64_t end_ns;
    uint64_t first_work_ns;
    uint64_t last_work_ns;
    uint64_t now_ns;
    uint32_t under_way[REEF_GPU_ACTIVITIES];
    unsigned state; // a bit for each activity under way
    uint64_t state_ns[1 << REEF_GPU_ACTIVITIES];
};

struct reef_gpu_use {
    const struct reef_trace *trace;
    const struct reef_view *view;
    bool *communicates; // by region
    struct reef_device_use devices[];
};

struct reef_gpu_use *reef_gpu_use_new(const struct reef_trace *trace, const struct reef_view *view);
void reef_gpu_use_free(struct reef_gpu_use *use);

// In the order of time.
void reef_change_device(struct reef_gpu_use *use, uint32_t device_id, enum reef_gpu_activity activity,
                        bool begins, uint64_t time_ns);

// The member of the crew that follows a device.
uint32_t reef_member_with_device(const struct reef_gpu_use *use, uint32_t device);

// All members call this together.
void reef_report_gpu_use(const struct reef_gpu_use *use, struct reef_report *report);

#endif
