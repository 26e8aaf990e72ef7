#include "analyzer/store/spill.h"

#include "archive/nameless_file.h"
#include "archive/parallel.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum { BUFFER_SIZE = 512 << 10 };

// The kernel lets one thread at a time write to a file, so they use several.
struct shard {
    _Alignas(64) GMutex mutex;
    FILE *file;
    _Atomic uint64_t written;
    uint8_t *buffer; // what follows the written bytes
    size_t size;
    size_t room;
};

struct reef_spill {
    struct shard shards[REEF_SHARDS];
    atomic_int failure;
};

struct reef_spill *reef_spill_new(void)
{
    struct reef_spill *spill = aligned_alloc(_Alignof(struct reef_spill), sizeof *spill);
    *spill = (struct reef_spill){0};
    for (int i = 0; i < REEF_SHARDS; i++)
        g_mutex_init(&spill->shards[i].mutex);
    return spill;
}

static void close_shard(void *spill, void *worker, struct reef_reading *reading, uint32_t number)
{
    (void)worker;
    (void)reading;
    struct shard *shard = &((struct reef_spill *)spill)->shards[number];
    if (shard->file)
        (void)fclose(shard->file);
    g_free(shard->buffer);
    g_mutex_clear(&shard->mutex);
}

void reef_spill_free(struct reef_spill *spill, unsigned threads)
{
    unsigned files = 0;
    for (int i = 0; i < REEF_SHARDS; i++)
        files += spill->shards[i].file != NULL;
    reef_for_each_task(NULL, MIN(threads, files), REEF_SHARDS,
                       &(struct reef_parallel_job){spill, .work = close_shard});
    free(spill);
}

int reef_spill_failure(const struct reef_spill *spill)
{
    return spill->failure;
}

static void write_out(struct reef_spill *spill, struct shard *shard)
{
    if (shard->written + shard->size > reef_largest_file()) {
        spill->failure = EFBIG;
        return;
    }
    shard->file = shard->file ? shard->file : reef_open_nameless_file();
    ssize_t done =
        shard->file ? pwrite(fileno(shard->file), shard->buffer, shard->size, (off_t)shard->written) : -1;
    if (done != (ssize_t)shard->size) {
        spill->failure = done < 0 ? errno : ENOSPC;
        return;
    }
    shard->written += shard->size;
    shard->size = 0;
}

unsigned reef_shard_of_thread(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned number;
    number = number ? number : ++threads;
    return number % REEF_SHARDS;
}

uint64_t reef_spill_put(struct reef_spill *spill, const void *bytes, size_t size)
{
    unsigned number = reef_shard_of_thread();
    struct shard *shard = &spill->shards[number];
    g_mutex_lock(&shard->mutex);
    if (shard->size > 0 && shard->size + size > BUFFER_SIZE && !spill->failure)
        write_out(spill, shard);
    if (shard->size + size >= shard->room) {
        shard->room = MAX(BUFFER_SIZE + 1, 2 * (shard->size + size));
        shard->buffer = g_realloc(shard->buffer, shard->room);
    }
    uint64_t offset = shard->written + shard->size;
    memcpy(shard->buffer + shard->size, bytes, size);
    shard->size += size;
    g_mutex_unlock(&shard->mutex);
    return offset << REEF_SHARD_BITS | number;
}

uint64_t reef_spill_place_after(uint64_t place, size_t size)
{
    return place + (size << REEF_SHARD_BITS);
}

void reef_spill_get(struct reef_spill *spill, uint64_t place, void *bytes, size_t size)
{
    struct shard *shard = &spill->shards[place % REEF_SHARDS];
    uint64_t offset = place >> REEF_SHARD_BITS;
    if (offset + size > shard->written) {
        g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&shard->mutex);
        size_t in_file = CLAMP(shard->written, offset, offset + size) - offset;
        if (in_file < size)
            memcpy((uint8_t *)bytes + in_file, shard->buffer + (offset + in_file - shard->written),
                   size - in_file);
        size = in_file;
    }
    if (size > 0)
        reef_read_back(shard->file, bytes, size, offset);
}
