#include "archive/frame.h"
#include "archive/load.h"

// A key's bytes follow it, unless it is only being looked up.
struct key {
    const void *bytes;
    size_t size;
};

static guint hash_key(const void *key)
{
    return reef_checksum(((const struct key *)key)->bytes, ((const struct key *)key)->size);
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static struct key *key_new(const void *bytes, size_t size)
{
    struct key *key = g_malloc(sizeof *key + size);
    *key = (struct key){memcpy(key + 1, bytes, size), size};
    return key;
}

static GHashTable *bytes_table(void)
{
    return g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
}

static guint hash_text(const void *text)
{
    return reef_checksum(text, strlen(text));
}

struct reef_loader *reef_loader_new(struct reef_trace *trace, unsigned threads)
{
    struct reef_loader *loader = g_new0(struct reef_loader, 1);
    loader->trace = trace;
    trace->id_maps = bytes_table();
    loader->threads = threads;
    loader->zstd = ZSTD_createDCtx();
    loader->node_ids = bytes_table();
    loader->module_ids = bytes_table();
    loader->texts = g_hash_table_new(hash_text, g_str_equal);
    loader->arrays = g_hash_table_new_full(hash_key, keys_are_equal, g_free, (GDestroyNotify)g_array_unref);
    loader->device_ids = bytes_table();
    loader->device_numbers = bytes_table();
    for (int kind = 0; kind < REEF_REF_KINDS; kind++) {
        if (kind == REEF_REF_STRING)
            loader->ids[kind] = g_hash_table_new(hash_text, g_str_equal);
        else if (kind == REEF_REF_GROUP)
            loader->ids[kind] = g_hash_table_new(reef_group_hash, reef_group_equal);
        else
            loader->ids[kind] = bytes_table();
    }
    for (enum reef_memory memory = REEF_HOST; memory < REEF_FILE; memory++)
        reef_loader_string(loader, reef_memory_name(memory));
    return loader;
}

void reef_loader_free(struct reef_loader *loader)
{
    for (int kind = 0; kind < REEF_REF_KINDS; kind++)
        g_hash_table_unref(loader->ids[kind]);
    g_hash_table_unref(loader->node_ids);
    g_hash_table_unref(loader->module_ids);
    g_hash_table_unref(loader->texts);
    g_hash_table_unref(loader->arrays);
    g_hash_table_unref(loader->device_ids);
    g_hash_table_unref(loader->device_numbers);
    ZSTD_freeDCtx(loader->zstd);
    g_free(loader);
}

uint32_t reef_loader_intern(GHashTable *ids, const void *key, size_t size, uint32_t next, bool *added)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(ids, &(struct key){key, size}));
    *added = known == 0;
    if (known)
        return known - 1;
    g_hash_table_insert(ids, key_new(key, size), GUINT_TO_POINTER(next + 1));
    return next;
}

uint32_t reef_loader_string(struct reef_loader *loader, const char *text)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(loader->ids[REEF_REF_STRING], text));
    if (known)
        return known - 1;
    GPtrArray *strings = loader->trace->strings;
    char *copy = g_string_chunk_insert(loader->trace->texts, text);
    g_ptr_array_add(strings, copy);
    g_hash_table_insert(loader->ids[REEF_REF_STRING], copy, GUINT_TO_POINTER(strings->len));
    return strings->len - 1;
}

const char *reef_loader_text(struct reef_loader *loader, const char *text)
{
    char *known = g_hash_table_lookup(loader->texts, text);
    if (!known)
        g_hash_table_add(loader->texts, known = g_string_chunk_insert(loader->trace->texts, text));
    return known;
}

void reef_loader_share(struct reef_loader *loader, GArray **array)
{
    if (!*array || (*array)->len == 0)
        return;
    struct key key = {(*array)->data, (size_t)(*array)->len * g_array_get_element_size(*array)};
    GArray *known = g_hash_table_lookup(loader->arrays, &key);
    if (!known) {
        g_hash_table_insert(loader->arrays, key_new(key.bytes, key.size), g_array_ref(*array));
    } else if (g_array_get_element_size(known) == g_array_get_element_size(*array)) {
        g_array_unref(*array);
        *array = g_array_ref(known);
    }
}

static void *shared_bytes(const struct reef_trace *trace, const void *bytes, size_t size)
{
    struct key *known = g_hash_table_lookup(trace->id_maps, &(struct key){bytes, size});
    if (!known)
        g_hash_table_add(trace->id_maps, known = key_new(bytes, size));
    return known + 1;
}

const struct reef_id_map *reef_shared_id_maps(const struct reef_trace *trace,
                                              struct reef_id_map maps[REEF_REF_KINDS])
{
    // The padding is compared too.
    struct reef_id_map shared[REEF_REF_KINDS];
    memset(shared, 0, sizeof shared);
    for (int kind = 0; kind < REEF_REF_KINDS; kind++) {
        shared[kind].count = maps[kind].count;
        if (maps[kind].count > 0)
            shared[kind].ids = shared_bytes(trace, maps[kind].ids, maps[kind].count * sizeof(uint32_t));
        g_clear_pointer(&maps[kind].ids, g_free);
    }
    return shared_bytes(trace, shared, sizeof shared);
}

const struct reef_group *reef_loader_group(struct reef_loader *loader, const uint64_t *ranges, size_t count)
{
    struct reef_group *group = reef_group_new(ranges, count, loader->trace->ranks);
    if (!group)
        return NULL;
    const struct reef_group *known = g_hash_table_lookup(loader->ids[REEF_REF_GROUP], group);
    if (known) {
        g_free(group);
        return known;
    }
    group->id = loader->trace->groups->len;
    g_ptr_array_add(loader->trace->groups, group);
    g_hash_table_add(loader->ids[REEF_REF_GROUP], group);
    return group;
}

void reef_loader_add_loss(struct reef_loader *loader, struct reef_loss loss)
{
    if (loss.count == 0)
        return;
    loss.kind = reef_loader_text(loader, loss.kind);
    loss.text = reef_loader_text(loader, loss.text);
    g_array_append_val(loader->trace->losses, loss);
}
