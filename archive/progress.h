// Tells whoever watches how far the work has come. It goes through stages, one at a time in a program.
#ifndef REEF_PROGRESS_H
#define REEF_PROGRESS_H

#include "archive/trace.h"

// `advance` may be called from any thread. `end` follows the stage's last one.
struct reef_progress_watcher {
    void (*begin)(const char *doing);
    void (*advance)(uint64_t done, uint64_t total);
    void (*end)(void);
};

// Without a watcher, the rest does nothing.
void reef_progress_watch(const struct reef_progress_watcher *watcher);

enum reef_progress_unit { REEF_PROGRESS_NONE, REEF_PROGRESS_ITEMS, REEF_PROGRESS_BYTES_READ };

// What is in another unit than the stage's does not count.
void reef_progress_add(enum reef_progress_unit unit, uint64_t amount);

// Begin a stage that lasts to the end of the block. The second is one that reads this member's events that
// many times.
#define REEF_STAGE(doing, unit, total) \
    __attribute__((cleanup(reef_stage_end), unused)) bool stage_in_hand = reef_stage_begin(doing, unit, total)
#define REEF_READING_STAGE(doing, trace, passes) \
    REEF_STAGE(doing, REEF_PROGRESS_BYTES_READ, (passes)*reef_bytes_of_events(trace))

// False if nobody watches, or within another stage, which then goes on.
bool reef_stage_begin(const char *doing, enum reef_progress_unit unit, uint64_t total);
void reef_stage_end(const bool *has_begun);
uint64_t reef_bytes_of_events(const struct reef_trace *trace);

#endif
