#include "analyzer/store/log.h"

#include "analyzer/store/log_loans.h"
#include "archive/desk.h"

struct slot {
    const struct reef_log *log;
    uint64_t after_ns; // a search for a time after this and up to `last_ns` ends here
    uint64_t last_ns;
    uint32_t block;
    uint32_t count;
    uint64_t *numbers;
    uint64_t sought_ns; // many ranks wait for the same moment
    uint32_t found_at;
    uint32_t records;
};

// Each log has two slots, for its even and its odd blocks, and logs with nearby seats have different
// ones.
struct reef_log_cache {
    struct reef_spill *spill;
    struct reef_log_loans *loans;
    uint32_t mask;
    struct slot slots[];
};

static void end_block(struct reef_spill *spill, struct reef_log *log)
{
    if ((log->block_count & (log->block_count - 1)) == 0)
        log->blocks = g_renew(struct reef_log_block, log->blocks, MAX(1, 2 * (size_t)log->block_count));
    log->blocks[log->block_count++] = reef_log_block_store(spill, log->tail, log->tail_numbers, log->width);
    log->tail_numbers = 0;
}

void reef_log_make_room(struct reef_spill *spill, struct reef_log *log, unsigned width)
{
    log->width = (uint8_t)width;
    if (log->tail_room == REEF_LOG_NUMBERS) {
        end_block(spill, log);
        return;
    }
    log->tail_room = log->tail_room ? 4 * log->tail_room : REEF_LOG_NUMBERS / 16;
    log->tail = g_renew(uint64_t, log->tail, log->tail_room);
}

void reef_log_close(struct reef_spill *spill, struct reef_log *log)
{
    if (log->tail_numbers > 0)
        end_block(spill, log);
    g_clear_pointer(&log->tail, g_free);
    log->tail_room = 0;
}

void reef_log_clear(struct reef_log *log)
{
    g_free(log->blocks);
    g_free(log->tail);
    *log = (struct reef_log){0};
}

void reef_log_absorb(struct reef_spill *spill, struct reef_log *log, struct reef_log *more)
{
    reef_log_close(spill, log);
    reef_log_close(spill, more);
    if (more->block_count == 0)
        return;
    struct reef_log both = {0};
    struct reef_log_cursor cursors[] = {reef_log_seek(reef_log_cache_new(spill, NULL, 1), log, 0),
                                        reef_log_seek(reef_log_cache_new(spill, NULL, 1), more, 0)};
    for (;;) {
        const uint64_t *old = reef_log_peek(&cursors[0]);
        const uint64_t *new = reef_log_peek(&cursors[1]);
        const uint64_t *record = reef_log_next(&cursors[!old || (new &&*new < *old)]);
        if (!record)
            break;
        reef_log_add(spill, &both, record, more->width);
    }
    reef_log_cache_free(cursors[0].cache);
    reef_log_cache_free(cursors[1].cache);
    reef_log_close(spill, &both);
    reef_log_clear(more);
    reef_log_clear(log);
    *log = both;
}

struct reef_log_cache *reef_log_cache_new(struct reef_spill *spill, struct reef_log_loans *loans,
                                          uint32_t blocks)
{
    uint32_t slots = 1U << (g_bit_storage(blocks) - 1);
    struct reef_log_cache *cache = g_malloc0(sizeof *cache + slots * sizeof(struct slot));
    cache->spill = spill;
    cache->loans = loans;
    cache->mask = slots - 1;
    return cache;
}

void reef_log_cache_free(struct reef_log_cache *cache)
{
    for (uint32_t i = 0; i <= cache->mask; i++)
        g_free(cache->slots[i].numbers);
    g_free(cache);
}

// The width tells a location's trail from its holdups. Neighbours in a grid of ranks are often a power of two
// apart, so each round through the slots starts elsewhere.
static inline struct slot *slot_for(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block)
{
    enum { ROUND_BITS = 9, ROUND_STEP = 197 };
    size_t number = 2 * (log->seat + (size_t)(log->seat >> ROUND_BITS) * ROUND_STEP) + (log->width & 1);
    return &cache->slots[(2 * number + (block & 1)) & cache->mask];
}

static void fill(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block, struct slot *slot)
{
    if (cache->loans)
        reef_desk_tend();
    uint8_t bytes[REEF_LARGEST_LOG_BLOCK];
    struct reef_log_block stored = log->whereabouts == REEF_LOG_IS_HERE
                                       ? log->blocks[block]
                                       : reef_borrow_block(cache->loans, log, block);
    reef_spill_get(cache->spill, stored.place, bytes, stored.size);
    uint64_t *numbers = slot->numbers ? slot->numbers : g_new(uint64_t, REEF_LOG_NUMBERS);
    uint32_t count = reef_log_block_expand(bytes, log->width, numbers);
    *slot = (struct slot){log,
                          block > 0 ? log->blocks[block - 1].last_ns : 0,
                          stored.last_ns,
                          block,
                          count,
                          numbers,
                          .records = count / log->width};
}

static inline struct slot *block_at(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block)
{
    struct slot *slot = slot_for(cache, log, block);
    if (G_UNLIKELY(slot->log != log || slot->block != block))
        fill(cache, log, block, slot);
    return slot;
}

// NULL if all are earlier.
static inline struct slot *block_with(struct reef_log_cache *cache, const struct reef_log *log,
                                      uint64_t time_ns)
{
    for (uint32_t parity = 0; parity < 2; parity++) {
        struct slot *slot = slot_for(cache, log, parity);
        if (slot->log == log && slot->after_ns < time_ns && time_ns <= slot->last_ns)
            return slot;
    }
    uint32_t block = 0;
    for (uint32_t end = log->block_count; block < end;) {
        uint32_t middle = block + (end - block) / 2;
        if (log->blocks[middle].last_ns < time_ns)
            block = middle + 1;
        else
            end = middle;
    }
    return block < log->block_count ? block_at(cache, log, block) : NULL;
}

// By quarters, since three loads at once take hardly longer than one.
static uint32_t search(const struct slot *slot, size_t width, uint64_t time_ns)
{
    const uint64_t *first = slot->numbers;
    size_t count = slot->records;
    for (; count >= 4; count -= 3 * (count / 4)) {
        size_t quarter = count / 4 * width;
        const uint64_t *last = first + quarter - width;
        first += quarter *
                 (size_t)((last[0] < time_ns) + (last[quarter] < time_ns) + (last[2 * quarter] < time_ns));
    }
    size_t earlier = 0;
    for (size_t i = 0; i + 1 < count; i++)
        earlier += first[i * width] < time_ns;
    return (uint32_t)((size_t)(first - slot->numbers) + earlier * width);
}

struct reef_log_cursor reef_log_seek(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns)
{
    if (G_UNLIKELY(log->whereabouts == REEF_LOG_IS_AWAY))
        reef_borrow_log(cache->loans, log);
    struct slot *slot = block_with(cache, log, time_ns);
    if (!slot)
        return (struct reef_log_cursor){cache, log, log->block_count, 0};
    if (slot->sought_ns != time_ns) {
        slot->sought_ns = time_ns;
        slot->found_at = search(slot, log->width, time_ns);
    }
    return (struct reef_log_cursor){cache, log, slot->block, slot->found_at};
}

const uint64_t *reef_log_peek(const struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->block_count)
        return NULL;
    return block_at(cursor->cache, cursor->log, cursor->block)->numbers + cursor->at;
}

const uint64_t *reef_log_next(struct reef_log_cursor *cursor)
{
    struct reef_log_cursor before = *cursor;
    struct reef_records run = reef_log_next_run(cursor);
    if (run.first && run.first + cursor->log->width < run.end) {
        cursor->block = before.block;
        cursor->at = before.at + cursor->log->width;
    }
    return run.first;
}

const uint64_t *reef_log_previous(struct reef_log_cursor *cursor)
{
    struct reef_records run = reef_log_previous_run(cursor);
    if (!run.first)
        return NULL;
    cursor->at = (uint32_t)(run.end - run.first) - cursor->log->width;
    return run.first + cursor->at;
}

struct reef_records reef_log_next_run(struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->block_count)
        return (struct reef_records){0};
    const struct slot *slot = block_at(cursor->cache, cursor->log, cursor->block++);
    struct reef_records run = {slot->numbers + cursor->at, slot->numbers + slot->count};
    cursor->at = 0;
    return run;
}

struct reef_records reef_log_previous_run(struct reef_log_cursor *cursor)
{
    if (cursor->at == 0 && cursor->block == 0)
        return (struct reef_records){0};
    cursor->block -= cursor->at == 0;
    const struct slot *slot = block_at(cursor->cache, cursor->log, cursor->block);
    struct reef_records run = {slot->numbers, slot->numbers + (cursor->at ? cursor->at : slot->count)};
    cursor->at = 0;
    return run;
}
