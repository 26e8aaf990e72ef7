#include "archive/progress.h"

#include <stdatomic.h>

static const struct reef_progress_watcher *watcher;
static struct {
    _Atomic enum reef_progress_unit unit;
    uint64_t total;
    _Atomic uint64_t done;
} stage;

void reef_progress_watch(const struct reef_progress_watcher *new_watcher)
{
    watcher = new_watcher;
}

void reef_progress_add(enum reef_progress_unit unit, uint64_t amount)
{
    if (unit == stage.unit)
        watcher->advance(atomic_fetch_add(&stage.done, amount) + amount, stage.total);
}

bool reef_stage_begin(const char *doing, enum reef_progress_unit unit, uint64_t total)
{
    if (!watcher || stage.unit != REEF_PROGRESS_NONE)
        return false;
    watcher->begin(doing);
    stage.done = 0;
    stage.total = total;
    stage.unit = unit;
    return true;
}

void reef_stage_end(const bool *has_begun)
{
    if (!*has_begun)
        return;
    stage.unit = REEF_PROGRESS_NONE;
    watcher->end();
}

uint64_t reef_bytes_of_events(const struct reef_trace *trace)
{
    uint64_t bytes = 0;
    for (guint i = 0; trace->plain && i < trace->processes->len; i++)
        bytes += reef_process_at(trace, i)->is_readable ? reef_process_at(trace, i)->stored_bytes : 0;
    for (guint i = 0; i < trace->locations->len; i++) {
        struct reef_frame_cursor frames = {&trace->frame_shelf, .list = &reef_location_at(trace, i)->frames};
        for (guint k = 0; k < reef_frame_count(frames.list); k++)
            bytes += reef_frame_at(&frames, k).size;
    }
    return bytes;
}
