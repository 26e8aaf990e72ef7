// Records of a few numbers each, in order of time, that can be read back from any moment. They go to a
// temporary file, so that memory does not follow their number.
#ifndef REEF_LOG_H
#define REEF_LOG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Where logs keep their blocks. Threads may share one.
struct reef_spill;

struct reef_spill *reef_spill_new(void);
void reef_spill_free(struct reef_spill *spill);

// Why blocks were lost, as an errno; 0 if none was.
int reef_spill_failure(const struct reef_spill *spill);

// Starts as all zero. One thread writes it, and any may read it once it is closed.
struct reef_log {
    struct reef_log_block *blocks;
    uint32_t block_count;
    uint16_t tail_size;
    uint16_t tail_numbers;
    uint8_t *tail;
    uint64_t last_ns;
    uint16_t tail_room;
    uint8_t width;
};

// The first number is the time. One that is earlier than the last counts as the last.
void reef_log_add(struct reef_spill *spill, struct reef_log *log, const uint64_t *record, unsigned width);
#define REEF_LOG(spill, log, ...)                             \
    reef_log_add(spill, log, (const uint64_t[]){__VA_ARGS__}, \
                 sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

void reef_log_close(struct reef_spill *spill, struct reef_log *log);
void reef_log_clear(struct reef_log *log);

// The blocks that one thread has read lately.
struct reef_log_cache;

struct reef_log_cache *reef_log_cache_new(struct reef_spill *spill, uint32_t blocks);
void reef_log_cache_free(struct reef_log_cache *cache);

// A place between two records. The records that it returns last until the cache's next use.
struct reef_log_cursor {
    struct reef_log_cache *cache;
    const struct reef_log *log;
    uint32_t block;
    uint32_t at; // in numbers
};

// Before the first record of that time or later.
struct reef_log_cursor reef_log_seek(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns);

// Each returns NULL at that end of the log. Peeking gives the next record without stepping over it.
const uint64_t *reef_log_peek(const struct reef_log_cursor *cursor);
const uint64_t *reef_log_next(struct reef_log_cursor *cursor);
const uint64_t *reef_log_previous(struct reef_log_cursor *cursor);

#endif
