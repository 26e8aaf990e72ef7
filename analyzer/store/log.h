// Records of 2 to 8 numbers each, in order of time, that can be read back from any moment. They lie in a
// spill.
#ifndef REEF_LOG_H
#define REEF_LOG_H

#include "analyzer/store/log_index.h"
#include "archive/encode.h"

// Starts as all zero. One thread writes it, and any may read it while it is closed.
struct reef_log {
    struct reef_log_index index;
    uint64_t *tail;
    uint64_t last_ns;
    _Atomic uint32_t seat; // in a cache; logs that are read side by side should have different ones
    uint16_t tail_numbers;
    uint16_t tail_room;
    uint8_t width;
    _Atomic uint8_t whereabouts; // enum reef_whereabouts
    uint8_t padding[6];          // to a line of the cache, since other threads write its neighbours
};
_Static_assert(sizeof(struct reef_log) == 64, "a line of the cache");

// A log that another member of the crew wrote comes here bit by bit. Until then it is all zero, and takes no
// memory.
enum reef_whereabouts { REEF_LOG_MAY_BE_AWAY, REEF_LOG_IS_HERE, REEF_LOG_IS_BORROWED };

void reef_log_make_room(struct reef_spill *spill, struct reef_log *log, unsigned width);

// The first number is the time. One that is earlier than the last counts as the last.
REEF_INLINE void reef_log_add(struct reef_spill *spill, struct reef_log *log, const uint64_t *record,
                              unsigned width)
{
    if (G_UNLIKELY(log->tail_numbers + width > log->tail_room))
        reef_log_make_room(spill, log, width);
    uint64_t *out = log->tail + log->tail_numbers;
    log->tail_numbers += width;
    out[0] = log->last_ns = MAX(record[0], log->last_ns);
#pragma GCC unroll 8
    for (unsigned i = 1; i < width; i++)
        out[i] = record[i];
}
#define REEF_LOG(spill, log, ...)                             \
    reef_log_add(spill, log, (const uint64_t[]){__VA_ARGS__}, \
                 sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

// More may be added afterwards.
void reef_log_close(struct reef_spill *spill, struct reef_log *log);
void reef_log_clear(struct reef_log *log);

// An array of empty logs, which take memory only once they are written.
struct reef_log *reef_logs_new(size_t count);
void reef_logs_free(struct reef_log *logs, size_t count);

// Moves the records of `more` to their places in `log`. Both end up closed.
void reef_log_absorb(struct reef_spill *spill, struct reef_log *log, struct reef_log *more);

// The blocks that one thread has read lately. It must not outlive a log that it has read.
struct reef_log_cache;
struct reef_log_loans;

// With `loans` it reads the logs of their shelf alone. Without, those that are here.
struct reef_log_cache *reef_log_cache_new(struct reef_spill *spill, struct reef_log_loans *loans,
                                          uint32_t blocks);
void reef_log_cache_free(struct reef_log_cache *cache);

// A place between two records. The records that it returns last until the cache's next use.
struct reef_log_cursor {
    struct reef_log_cache *cache;
    const struct reef_log *log;
    uint32_t block;
    uint32_t at; // in bytes
};

// Before the first record of that time or later.
struct reef_log_cursor reef_log_seek(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns);

// The time of the last record in one of the blocks that a cursor counts.
uint64_t reef_log_block_end(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block);

// Each returns NULL at the end of the log. Peeking gives the next record without stepping over it.
const uint64_t *reef_log_peek(const struct reef_log_cursor *cursor);
const uint64_t *reef_log_next(struct reef_log_cursor *cursor);

// Records as they lie in their block, for reef_log_number. `first` is NULL at the end of the log.
struct reef_log_rows {
    struct reef_log_layout layout;
    const uint8_t *first;
    const uint8_t *end;
};

// Steps over all that follow in the same block.
struct reef_log_rows reef_log_next_rows(struct reef_log_cursor *cursor);

#endif
