// Where the waits and the critical path lie in time, for the views that draw them.
#ifndef REEF_MARKS_H
#define REEF_MARKS_H

#include <stdint.h>

enum reef_mark_kind {
    REEF_MARK_LATE_SENDER,
    REEF_MARK_LATE_RECEIVER,
    REEF_MARK_COLLECTIVE,
    REEF_MARK_GPU_SYNC,
    REEF_MARK_GPU_IDLE,
    REEF_MARK_CRITICAL_PATH,
};

struct reef_mark {
    enum reef_mark_kind kind;
    uint32_t location;
    uint32_t cause_location; // whom a wait waited for directly
    uint64_t begin_ns;
    uint64_t end_ns;
};

// As the table `waits` has it, or "critical_path".
static inline const char *reef_mark_name(enum reef_mark_kind kind)
{
    static const char *const names[] = {"late_sender", "late_receiver", "collective",
                                        "gpu_sync",    "gpu_idle",      "critical_path"};
    return names[kind];
}

// Called from one thread. First come the waits, by location and then by time; those of one location never
// overlap. Then come the stretches of the critical path, the latest first. There may be as many as events.
typedef void reef_mark_visitor(void *context, const struct reef_mark *mark);

#endif
