#include "analyzer/explain/log.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BLOCK_NUMBERS = 1024,
    LONGEST_NUMBER = 10,
    KEPT_BYTES = 1 << 20, // so that a small trace needs no file
};

struct reef_spill {
    _Atomic uint64_t size;
    atomic_int failure;
    GMutex mutex;
    int descriptor;
    uint8_t kept[];
};

struct reef_log_block {
    uint64_t last_ns;
    uint64_t offset : 48;
    uint64_t size : 16;
};

struct expanded {
    uint64_t offset;
    uint32_t count;
    uint64_t numbers[BLOCK_NUMBERS];
};

struct reef_log_cache {
    struct reef_spill *spill;
    uint32_t mask;
    struct expanded *slots[];
};

struct reef_spill *reef_spill_new(void)
{
    struct reef_spill *spill = g_malloc0(sizeof *spill + KEPT_BYTES);
    g_mutex_init(&spill->mutex);
    spill->descriptor = -1;
    return spill;
}

void reef_spill_free(struct reef_spill *spill)
{
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    g_mutex_clear(&spill->mutex);
    g_free(spill);
}

int reef_spill_failure(const struct reef_spill *spill)
{
    return spill->failure;
}

static int descriptor_of(struct reef_spill *spill)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&spill->mutex);
    if (spill->descriptor < 0 && !spill->failure) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "reeftrace-XXXXXX", NULL);
        spill->descriptor = g_mkstemp(path);
        if (spill->descriptor < 0)
            spill->failure = errno;
        else
            unlink(path);
    }
    return spill->descriptor;
}

static uint64_t store(struct reef_spill *spill, const uint8_t *bytes, size_t size)
{
    uint64_t offset = atomic_fetch_add(&spill->size, size);
    if (offset + size <= KEPT_BYTES) {
        memcpy(spill->kept + offset, bytes, size);
        return offset;
    }
    int descriptor = descriptor_of(spill);
    ssize_t written = spill->failure ? (ssize_t)size : pwrite(descriptor, bytes, size, (off_t)offset);
    if (written != (ssize_t)size)
        spill->failure = written < 0 ? errno : ENOSPC;
    return offset;
}

static void end_block(struct reef_spill *spill, struct reef_log *log)
{
    if ((log->block_count & (log->block_count - 1)) == 0)
        log->blocks = g_renew(struct reef_log_block, log->blocks, MAX(1, 2 * (size_t)log->block_count));
    log->blocks[log->block_count++] =
        (struct reef_log_block){log->last_ns, store(spill, log->tail, log->tail_size), log->tail_size};
    log->tail_size = log->tail_numbers = 0;
}

static inline uint8_t *put_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out = (uint8_t)number;
    return out + 1;
}

void reef_log_add(struct reef_spill *spill, struct reef_log *log, const uint64_t *record, unsigned width)
{
    if (log->tail_numbers + width > BLOCK_NUMBERS)
        end_block(spill, log);
    if (log->tail_size + width * LONGEST_NUMBER > log->tail_room) {
        log->tail_room = (uint16_t)(log->tail_room + log->tail_room / 2 + width * LONGEST_NUMBER);
        log->tail = g_realloc(log->tail, log->tail_room);
    }
    uint64_t time_ns = MAX(record[0], log->last_ns);
    uint8_t *out = put_number(log->tail + log->tail_size, time_ns - (log->tail_numbers ? log->last_ns : 0));
    for (unsigned i = 1; i < width; i++)
        out = put_number(out, record[i]);
    log->tail_size = (uint16_t)(out - log->tail);
    log->tail_numbers += width;
    log->width = (uint8_t)width;
    log->last_ns = time_ns;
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

struct reef_log_cache *reef_log_cache_new(struct reef_spill *spill, uint32_t blocks)
{
    uint32_t slots = 1U << (g_bit_storage(blocks) - 1);
    struct reef_log_cache *cache = g_malloc0(sizeof *cache + slots * sizeof(struct expanded *));
    cache->spill = spill;
    cache->mask = slots - 1;
    return cache;
}

void reef_log_cache_free(struct reef_log_cache *cache)
{
    for (uint32_t i = 0; i <= cache->mask; i++)
        g_free(cache->slots[i]);
    g_free(cache);
}

static void decode(const uint8_t *at, const uint8_t *end, unsigned width, struct expanded *block)
{
    for (block->count = 0; at < end && block->count < BLOCK_NUMBERS;) {
        uint64_t number = *at & 0x7f;
        for (unsigned shift = 7; *at++ & 0x80 && at < end; shift += 7)
            number |= (uint64_t)(*at & 0x7f) << shift % 64;
        block->numbers[block->count++] = number;
    }
    for (uint32_t i = width; i < block->count; i += width)
        block->numbers[i] += block->numbers[i - width];
}

// A block that is lost reads as one record of zeros, at its last time.
static void expand(struct reef_spill *spill, const struct reef_log_block *stored, unsigned width,
                   struct expanded *block)
{
    uint8_t bytes[BLOCK_NUMBERS * LONGEST_NUMBER];
    uint64_t offset = block->offset = stored->offset;
    size_t size = stored->size;
    if (offset + size <= KEPT_BYTES) {
        decode(spill->kept + offset, spill->kept + offset + size, width, block);
    } else if (!spill->failure && pread(spill->descriptor, bytes, size, (off_t)offset) == (ssize_t)size) {
        decode(bytes, bytes + size, width, block);
    } else {
        spill->failure = spill->failure ? spill->failure : EIO;
        memset(block->numbers, 0, width * sizeof *block->numbers);
        block->numbers[0] = stored->last_ns;
        block->count = width;
    }
}

static inline const struct expanded *block_at(const struct reef_log_cursor *cursor)
{
    const struct reef_log_block *stored = &cursor->log->blocks[cursor->block];
    struct expanded **slot =
        &cursor->cache->slots[(uint64_t)stored->offset * 0x9e3779b97f4a7c15ULL >> 40 & cursor->cache->mask];
    if (G_LIKELY(*slot && (*slot)->offset == stored->offset))
        return *slot;
    *slot = *slot ? *slot : g_new0(struct expanded, 1);
    expand(cursor->cache->spill, stored, cursor->log->width, *slot);
    return *slot;
}

struct reef_log_cursor reef_log_seek(struct reef_log_cache *cache, const struct reef_log *log,
                                     uint64_t time_ns)
{
    struct reef_log_cursor cursor = {cache, log, 0, 0};
    for (uint32_t end = log->block_count; cursor.block < end;) {
        uint32_t middle = cursor.block + (end - cursor.block) / 2;
        if (log->blocks[middle].last_ns < time_ns)
            cursor.block = middle + 1;
        else
            end = middle;
    }
    if (cursor.block == log->block_count)
        return cursor;
    const struct expanded *block = block_at(&cursor);
    size_t first = 0;
    for (size_t count = block->count / log->width; count > 1; count -= count / 2)
        first += block->numbers[(first + count / 2 - 1) * log->width] < time_ns ? count / 2 : 0;
    cursor.at = (uint32_t)(first * log->width);
    return cursor;
}

const uint64_t *reef_log_peek(const struct reef_log_cursor *cursor)
{
    return cursor->block < cursor->log->block_count ? block_at(cursor)->numbers + cursor->at : NULL;
}

const uint64_t *reef_log_next(struct reef_log_cursor *cursor)
{
    if (cursor->block == cursor->log->block_count)
        return NULL;
    const struct expanded *block = block_at(cursor);
    const uint64_t *record = block->numbers + cursor->at;
    cursor->at += cursor->log->width;
    if (cursor->at >= block->count) {
        cursor->block++;
        cursor->at = 0;
    }
    return record;
}

const uint64_t *reef_log_previous(struct reef_log_cursor *cursor)
{
    if (cursor->at == 0 && cursor->block == 0)
        return NULL;
    cursor->block -= cursor->at == 0;
    const struct expanded *block = block_at(cursor);
    cursor->at = (cursor->at == 0 ? block->count : cursor->at) - cursor->log->width;
    return block->numbers + cursor->at;
}
