#include "tracer/cpu/sample_log.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/status.h"
#include "tracer/core/store.h"
#include "tracer/core/ticks.h"

// Within a smaller size limit, the live file's room is left to events. A block that is not in that file is
// stored early instead, so that a kill takes little.
enum { AMPLE_SIZE_LIMIT = 4000000, MOST_UNSAFE_US = 250000 };

// Guarded by the lock.
static struct budget {
    uint64_t frames; // of samples
    uint64_t event_frames;
    uint64_t bytes;
} spent;

void reef_sample_logs_start(void)
{
    spent = (struct budget){0};
}

// Samples must not crowd out events. In a flight recorder they may take a quarter of the ring after the
// latest events, so that a hang does not push out what led to it.
static bool is_affordable(size_t size)
{
    uint64_t event_frames = reef_totals.frames_written - spent.frames;
    if (reef_settings.keep_last && (event_frames == 0 || event_frames != spent.event_frames))
        spent.bytes = 0;
    spent.event_frames = event_frames;
    uint64_t limit = reef_settings.max_size;
    return limit == 0 || spent.bytes + size <= limit / (reef_settings.keep_last ? 4 : 2);
}

static bool store(const struct reef_block *block)
{
    static uint8_t frame[REEF_LARGEST_SAMPLE_FRAME];
    size_t size = reef_sample_frame(block, frame, !reef_is_on_small_stack());
    bool stored = is_affordable(size) && reef_store_frame(frame, size);
    if (stored) {
        spent.frames++;
        spent.bytes += size;
    } else {
        reef_count_loss(REEF_LOSS_SAMPLES_DROPPED, reef_fill_events(reef_block_fill(block)));
    }
    return stored;
}

void reef_sample_log_flush(struct reef_sample_log *log)
{
    if (!log->has_samples)
        return;
    log->sequence += store(log->buffer.block);
    reef_block_retire(log->buffer.block);
    log->has_samples = false;
    log->unstored_us = 0;
}

void reef_sample_log_finish(const struct reef_sample_log *log)
{
    static struct reef_block copy;
    if (log->buffer.block && reef_block_snapshot(log->buffer.block, &copy))
        store(&copy);
}

static bool has_room(const struct reef_sample_log *log, unsigned samples)
{
    return log->buffer.block && (!log->has_samples || reef_sample_block_has_room(log->buffer.block, samples));
}

bool reef_sample_log_add(struct reef_sample_log *log, uint64_t weight_us, const struct reef_stack *stack)
{
    // Trying early leaves room to go on while the lock is busy.
    bool is_overdue = !log->buffer.is_in_live_file && log->unstored_us >= MOST_UNSAFE_US;
    if ((is_overdue || !has_room(log, 2)) && reef_lock_if_free()) {
        reef_sample_log_flush(log);
        bool is_ample = reef_settings.max_size == 0 || reef_settings.max_size >= AMPLE_SIZE_LIMIT;
        if (!log->buffer.block && !(is_ample && reef_buffers_add(&log->buffer)))
            log->buffer.block = &log->unshared;
        reef_unlock();
    }
    if (!has_room(log, 1))
        return false;
    uint64_t ticks = reef_ticks();
    if (!log->has_samples) {
        reef_block_start(log->buffer.block, log->location, REEF_SOURCE_SAMPLES, log->sequence, ticks, NULL,
                         0);
        log->previous.depth = 0;
        log->has_samples = true;
    }
    reef_sample_block_add(log->buffer.block, ticks, weight_us, stack, &log->previous);
    log->unstored_us += weight_us;
    return true;
}
