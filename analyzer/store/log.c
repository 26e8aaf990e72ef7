#include "analyzer/store/log.h"

#include "analyzer/store/log_cache.h"
#include "analyzer/store/log_loans.h"
#include "archive/desk.h"

#include <sys/mman.h>

struct reef_cached_page {
    const struct reef_log *log;
    uint32_t number;
    struct reef_log_page page;
};

static void end_block(struct reef_spill *spill, struct reef_log *log)
{
    reef_log_index_add(
        spill, &log->index,
        reef_log_block_store(spill, log->tail, log->tail_numbers, log->width, log->index.last_ns));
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
    reef_log_index_clear(&log->index);
    g_free(log->tail);
    *log = (struct reef_log){0};
}

struct reef_log *reef_logs_new(size_t count)
{
    void *logs = mmap(NULL, MAX(count, 1) * sizeof(struct reef_log), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (logs == MAP_FAILED)
        g_error("no memory for %zu logs", count);
    return logs;
}

void reef_logs_free(struct reef_log *logs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (logs[i].width > 0)
            reef_log_clear(&logs[i]);
    munmap(logs, MAX(count, 1) * sizeof *logs);
}

void reef_log_absorb(struct reef_spill *spill, struct reef_log *log, struct reef_log *more)
{
    reef_log_close(spill, log);
    reef_log_close(spill, more);
    if (more->index.block_count == 0)
        return;
    struct reef_log both = {0};
    struct reef_log_cursor cursors[] = {reef_log_seek(reef_log_cache_new(spill, NULL, 1), log, 0),
                                        reef_log_seek(reef_log_cache_new(spill, NULL, 1), more, 0)};
    const uint64_t *records[] = {reef_log_next(&cursors[0]), reef_log_next(&cursors[1])};
    while (records[0] || records[1]) {
        bool is_from_more = !records[0] || (records[1] && *records[1] < *records[0]);
        reef_log_add(spill, &both, records[is_from_more], more->width);
        records[is_from_more] = reef_log_next(&cursors[is_from_more]);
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
    struct reef_log_cache *cache = g_malloc0(sizeof *cache + MAX(slots, 2) * sizeof *cache->slots);
    cache->spill = spill;
    cache->loans = loans;
    cache->mask = slots - 1;
    cache->pages = g_new0(struct reef_cached_page *, cache->mask / 2 + 1);
    return cache;
}

static uint8_t *memory_of(const struct reef_log_slot *slot)
{
    return slot->rows ? slot->rows - sizeof slot->layout : NULL;
}

void reef_log_cache_free(struct reef_log_cache *cache)
{
    for (uint32_t i = 0; i <= cache->mask; i++)
        g_free(memory_of(&cache->slots[i]));
    for (uint32_t i = 0; i <= cache->mask / 2; i++)
        g_free(cache->pages[i]);
    g_free((void *)cache->pages);
    g_free(cache);
}

// The list of the page's blocks, which lasts until the cache's next use. Some of a borrowed log's may still
// be away, unless it `needs_all`.
static const struct reef_log_block *blocks_of(struct reef_log_cache *cache, const struct reef_log *log,
                                              uint32_t page, bool needs_all)
{
    bool is_borrowed = log->whereabouts == REEF_LOG_IS_BORROWED;
    if (page == reef_full_pages(&log->index) && !is_borrowed)
        return log->index.latest;
    struct reef_cached_page **seat =
        &cache->pages[(reef_log_slots(cache, log, log->width) - cache->slots) / 2];
    if (!*seat)
        *seat = g_new0(struct reef_cached_page, 1);
    struct reef_cached_page *cached = *seat;
    if (cached->log != log || cached->number != page || needs_all) {
        if (is_borrowed)
            reef_borrow_page(cache->loans, log, page, needs_all, &cached->page);
        else
            reef_spill_get(cache->spill, log->index.pages[page].place, &cached->page, sizeof cached->page);
        cached->log = log;
        cached->number = page;
    }
    return cached->page.blocks;
}

uint64_t reef_log_block_end(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block)
{
    return blocks_of(cache, log, block / REEF_PAGE_BLOCKS, false)[block % REEF_PAGE_BLOCKS].last_ns;
}

static void fill(struct reef_log_cache *cache, const struct reef_log *log, uint32_t block,
                 struct reef_log_slot *slot)
{
    if (cache->loans)
        reef_desk_tend();
    uint32_t page = block / REEF_PAGE_BLOCKS;
    struct reef_log_block stored = blocks_of(cache, log, page, false)[block % REEF_PAGE_BLOCKS];
    if (stored.size == 0)
        stored = blocks_of(cache, log, page, true)[block % REEF_PAGE_BLOCKS];
    uint8_t *bytes = memory_of(slot);
    if (slot->room < stored.size) {
        g_free(bytes);
        bytes = g_malloc(slot->room = stored.size);
    }
    reef_spill_get(cache->spill, stored.place, bytes, stored.size);
    memcpy(&slot->layout, bytes, sizeof slot->layout);
    slot->found = slot->rows = bytes + sizeof slot->layout;
    slot->log = log;
    slot->block = block;
    slot->last_ns = stored.last_ns;
}

REEF_INLINE struct reef_log_slot *block_at(struct reef_log_cache *cache, const struct reef_log *log,
                                           uint32_t block)
{
    struct reef_log_slot *slot = reef_log_slots(cache, log, log->width) + (block & 1 & cache->mask);
    if (G_UNLIKELY(slot->log != log || slot->block != block))
        fill(cache, log, block, slot);
    return slot;
}

static bool is_away(const struct reef_log_cache *cache, const struct reef_log *log)
{
    return cache->loans && log->whereabouts == REEF_LOG_MAY_BE_AWAY;
}

struct reef_log_slot *reef_log_fetch(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns)
{
    if (is_away(cache, log))
        reef_borrow_log(cache->loans, log);
    const struct reef_log_index *index = &log->index;
    if (index->block_count == 0 || index->last_ns < time_ns)
        return NULL;
    uint32_t page = reef_first_reaching(index->pages, reef_full_pages(index), time_ns);
    uint32_t first = page * REEF_PAGE_BLOCKS;
    uint32_t count = MIN(REEF_PAGE_BLOCKS, index->block_count - first);
    return block_at(cache, log,
                    first + reef_first_reaching(blocks_of(cache, log, page, false), count, time_ns));
}

struct reef_log_cursor reef_log_seek(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns)
{
    struct reef_log_slot *slot = is_away(cache, log) ? reef_log_fetch(cache, log, time_ns)
                                                     : reef_log_slot_at(cache, log, log->width, time_ns);
    if (!slot)
        return (struct reef_log_cursor){cache, log, log->index.block_count, 0};
    return (struct reef_log_cursor){cache, log, slot->block,
                                    (uint32_t)(reef_log_search_nearby(slot, time_ns) - slot->rows)};
}

REEF_INLINE const uint64_t *record_at(const struct reef_log_cursor *cursor, const struct reef_log_slot *slot)
{
    const uint8_t *row = slot->rows + cursor->at;
    if (cursor->log->width == REEF_WIDTH_OF_HOLDUPS)
        reef_log_unpack(&slot->layout, row, REEF_WIDTH_OF_HOLDUPS, cursor->cache->record);
    else
        reef_log_unpack(&slot->layout, row, cursor->log->width, cursor->cache->record);
    return cursor->cache->record;
}

const uint64_t *reef_log_peek(const struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->index.block_count)
        return NULL;
    return record_at(cursor, block_at(cursor->cache, cursor->log, cursor->block));
}

const uint64_t *reef_log_next(struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->index.block_count)
        return NULL;
    const struct reef_log_slot *slot = block_at(cursor->cache, cursor->log, cursor->block);
    const uint64_t *record = record_at(cursor, slot);
    if ((cursor->at += slot->layout.row_size) == slot->layout.row_count * slot->layout.row_size)
        *cursor = (struct reef_log_cursor){cursor->cache, cursor->log, cursor->block + 1, 0};
    return record;
}

struct reef_log_rows reef_log_next_rows(struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->index.block_count)
        return (struct reef_log_rows){0};
    const struct reef_log_slot *slot = block_at(cursor->cache, cursor->log, cursor->block++);
    struct reef_log_rows rows = {slot->layout, slot->rows + cursor->at,
                                 slot->rows + (size_t)slot->layout.row_count * slot->layout.row_size};
    cursor->at = 0;
    return rows;
}
