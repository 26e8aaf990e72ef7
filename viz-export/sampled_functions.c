#include "viz-export/sampled_functions.h"

#include "archive/keyed.h"
#include "archive/parallel.h"
#include "viz-export/sample_lane.h"

enum { MODULE, IS_INNERMOST, HIGH_OFFSET, LOW_OFFSET };

// Each key once, in the order of their coming.
struct codes {
    GHashTable *known;
    GByteArray *keys;
};

struct search {
    const struct reef_export *export;
    struct codes *own;
};

static void *codes_new(void *unused)
{
    (void)unused;
    struct codes *codes = g_new(struct codes, 1);
    *codes = (struct codes){reef_keyed_new(g_free), g_byte_array_new()};
    return codes;
}

static void codes_free(void *unused, void *data)
{
    (void)unused;
    struct codes *codes = data;
    g_hash_table_unref(codes->known);
    g_byte_array_unref(codes->keys);
    g_free(codes);
}

static void add_key(struct codes *codes, struct reef_key key)
{
    if (reef_keyed_find(codes->known, key))
        return;
    reef_keyed_ensure(codes->known, key, sizeof key);
    g_byte_array_append(codes->keys, (const uint8_t *)&key, sizeof key);
}

static void add_keys(struct codes *codes, const GByteArray *keys)
{
    for (guint at = 0; at < keys->len; at += sizeof(struct reef_key))
        add_key(codes, *(const struct reef_key *)(void *)(keys->data + at));
}

static void see_code(void *codes, struct reef_code_address code, bool is_innermost)
{
    add_key(codes, REEF_KEY(reef_module_number(code), is_innermost && !code.module, REEF_WIDE(code.offset)));
}

static void read_process(void *context, void *codes, struct reef_reading *reading, uint32_t index)
{
    const struct reef_export *export = ((const struct search *)context)->export;
    const struct reef_process *process = reef_process_at(export->trace, index);
    struct reef_sample_lane lane = {
        .reading = reading, .view = export->view, .context = codes, .see_code = see_code};
    struct reef_damage counted_later = {0};
    for (uint32_t i = 0;
         i < process->location_count && reef_view_has_process(export->view, export->trace, index); i++)
        reef_read_sampled_regions(&lane, process->first_location + i, &counted_later);
}

// A thread goes on knowing the keys that it has handed over.
static void gather_process(void *context, void *worker, uint32_t index)
{
    (void)index;
    struct codes *codes = worker;
    add_keys(((const struct search *)context)->own, codes->keys);
    g_byte_array_set_size(codes->keys, 0);
}

static void combine(GByteArray *keys, const GByteArray *later)
{
    struct codes *both = codes_new(NULL);
    add_keys(both, keys);
    add_keys(both, later);
    g_byte_array_append(g_byte_array_set_size(keys, 0), both->keys->data, both->keys->len);
    codes_free(NULL, both);
}

GPtrArray *reef_find_sampled_functions(const struct reef_export *export)
{
    struct search search = {export, codes_new(NULL)};
    reef_for_each_process(
        export->trace, export->threads,
        &(struct reef_parallel_job){&search, codes_new, codes_free, read_process, .gather = gather_process});
    GByteArray *own = g_byte_array_append(g_byte_array_new(), search.own->keys->data, search.own->keys->len);
    codes_free(NULL, search.own);
    g_autoptr(GByteArray) keys = reef_crew_combine(own, combine);

    GPtrArray *functions = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint at = 0; at < keys->len; at += sizeof(struct reef_key)) {
        const uint32_t *key = ((const struct reef_key *)(void *)(keys->data + at))->part;
        uint64_t offset = (uint64_t)key[HIGH_OFFSET] << 32 | key[LOW_OFFSET];
        const struct reef_place *place = reef_name_frame(
            export->names, reef_numbered_code(export->trace, key[MODULE], offset), key[IS_INNERMOST]);
        for (uint32_t i = 0; i < place->count; i++)
            if (g_hash_table_add(listed, (void *)place->lines[i].function))
                g_ptr_array_add(functions, (void *)place->lines[i].function);
    }
    return functions;
}
