#include "archive/plain/shares.h"

#include "archive/progress.h"

#include <stdatomic.h>

struct team {
    const struct reef_store *store;
    reef_share_worker *work;
    void *context;
    GArray *shares;
    atomic_uint next;
    _Atomic(GError *) error;
};

static GArray *divide(const struct reef_store *store)
{
    enum { SMALLEST_SHARE = 4 << 20, MOST_SHARES = 1024 };
    uint64_t total = 0;
    for (guint i = 0; i < store->files->len; i++)
        total += reef_stored_file_at(store, i)->size;
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct reef_share));
    for (struct reef_share share = {0}; share.end < store->files->len; share.number++) {
        share.first = share.end;
        for (uint64_t size = 0;
             share.end < store->files->len && size < MAX(SMALLEST_SHARE, total / MOST_SHARES);)
            size += reef_stored_file_at(store, share.end++)->size;
        g_array_append_val(shares, share);
    }
    return shares;
}

static void *run_worker(void *data)
{
    struct team *team = data;
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(team->store);
    for (guint i; !team->error && (i = team->next++) < team->shares->len;) {
        GError *error = NULL;
        GError *earlier = NULL;
        if (!team->work(team->context, reader, g_array_index(team->shares, struct reef_share, i), &error) &&
            !atomic_compare_exchange_strong(&team->error, &earlier, error))
            g_error_free(error);
    }
    return NULL;
}

static uint64_t bytes_to_read(const struct reef_store *store)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < store->files->len; i++) {
        const struct reef_stored_file *file = reef_stored_file_at(store, i);
        bytes += store->name ? file->size : file->end - file->start;
    }
    return bytes;
}

bool reef_for_each_share(const char *doing, const struct reef_store *store, unsigned threads,
                         reef_share_worker *work, void *context, GError **error)
{
    REEF_STAGE(doing, REEF_PROGRESS_BYTES_READ, bytes_to_read(store));
    g_autoptr(GArray) shares = divide(store);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    struct team team = {.store = store, .work = work, .context = context, .shares = shares};
    for (unsigned i = 1; i < MIN(threads, shares->len); i++) {
        GThread *thread = g_thread_try_new("files", run_worker, &team, NULL);
        if (thread)
            g_ptr_array_add(others, thread);
    }
    run_worker(&team);
    for (guint i = 0; i < others->len; i++)
        g_thread_join(others->pdata[i]);
    GError *failure = team.error;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
