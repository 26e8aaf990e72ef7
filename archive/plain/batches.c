#include "archive/plain/batches.h"

#include "archive/parallel.h"
#include "archive/progress.h"

#include <stdatomic.h>

struct team {
    const struct reef_store *store;
    reef_batch_worker *work;
    void *context;
    GArray *batches;
    atomic_uint next;
    guint end;
    _Atomic(GError *) error;
};

static GArray *divide(const struct reef_store *store)
{
    enum { SMALLEST_BATCH = 4 << 20, MOST_BATCHES = 1024 };
    uint64_t total = 0;
    for (guint i = 0; i < store->files->len; i++)
        total += reef_stored_file_at(store, i)->size;
    GArray *batches = g_array_new(FALSE, FALSE, sizeof(struct reef_batch));
    for (struct reef_batch batch = {0}; batch.end < store->files->len; batch.number++) {
        batch.first = batch.end;
        for (uint64_t size = 0;
             batch.end < store->files->len && size < MAX(SMALLEST_BATCH, total / MOST_BATCHES);)
            size += reef_stored_file_at(store, batch.end++)->size;
        g_array_append_val(batches, batch);
    }
    return batches;
}

static void *run_worker(void *data)
{
    struct team *team = data;
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(team->store);
    for (guint i; !team->error && (i = team->next++) < team->end;) {
        GError *error = NULL;
        GError *earlier = NULL;
        if (!team->work(team->context, reader, g_array_index(team->batches, struct reef_batch, i), &error) &&
            !atomic_compare_exchange_strong(&team->error, &earlier, error))
            g_error_free(error);
    }
    return NULL;
}

static uint64_t bytes_to_read(const struct reef_store *store, const GArray *batches, struct reef_share own)
{
    uint64_t bytes = 0;
    guint first = own.first < own.end ? g_array_index(batches, struct reef_batch, own.first).first : 0;
    guint end = own.first < own.end ? g_array_index(batches, struct reef_batch, own.end - 1).end : 0;
    for (guint i = first; i < end; i++) {
        const struct reef_stored_file *file = reef_stored_file_at(store, i);
        bytes += store->name ? file->size : file->end - file->start;
    }
    return bytes;
}

bool reef_for_each_batch(const char *doing, const struct reef_store *store, unsigned threads,
                         reef_batch_worker *work, void *context, GError **error)
{
    g_autoptr(GArray) batches = divide(store);
    struct reef_share own = reef_share_of(reef_crew_member(), batches->len);
    REEF_STAGE(doing, REEF_PROGRESS_BYTES_READ, bytes_to_read(store, batches, own));
    struct team team = {.store = store,
                        .work = work,
                        .context = context,
                        .batches = batches,
                        .next = own.first,
                        .end = own.end};
    reef_run_on_threads(MIN(threads, own.end - own.first), run_worker, &team);
    GError *failure = team.error;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
