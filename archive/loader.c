#include "archive/compress.h"
#include "archive/load.h"

static GHashTable *bytes_table(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

struct reef_loader *reef_loader_new(struct reef_trace *trace)
{
    struct reef_loader *loader = g_new0(struct reef_loader, 1);
    loader->trace = trace;
    loader->zstd = ZSTD_createDCtx();
    loader->compressor = g_new0(struct reef_compressor, 1);
    loader->node_ids = bytes_table();
    loader->device_ids = bytes_table();
    loader->device_numbers = bytes_table();
    for (int kind = 0; kind < REEF_REF_KINDS; kind++) {
        if (kind == REEF_REF_STRING)
            loader->ids[kind] = g_hash_table_new(g_str_hash, g_str_equal);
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
    g_hash_table_unref(loader->device_ids);
    g_hash_table_unref(loader->device_numbers);
    reef_compressor_release(loader->compressor);
    g_free(loader->compressor);
    ZSTD_freeDCtx(loader->zstd);
    g_free(loader);
}

uint32_t reef_loader_intern(GHashTable *ids, const void *key, size_t size, uint32_t next, bool *added)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, size);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(ids, bytes));
    *added = known == 0;
    if (known)
        return known - 1;
    g_hash_table_insert(ids, g_bytes_ref(bytes), GUINT_TO_POINTER(next + 1));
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
    return g_string_chunk_insert_const(loader->trace->texts, text);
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
