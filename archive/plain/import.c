#include "archive/plain/import.h"

#include "archive/plain/properties.h"

#include <stdio.h>

static void clear_location(void *data)
{
    struct reef_plain_location *location = data;
    g_clear_pointer(&location->offsets, g_array_unref);
    if (location->samples)
        g_clear_pointer(&location->samples->offsets, g_array_unref);
    g_free(location->samples);
}

static void clear_comm(void *comm)
{
    g_clear_pointer(&((struct reef_plain_comm *)comm)->locations, g_array_unref);
}

static void free_mapping(void *table)
{
    reef_id_table_clear(table);
    g_free(table);
}

static struct reef_plain *plain_new(struct reef_store *store)
{
    struct reef_plain *plain = g_new0(struct reef_plain, 1);
    plain->store = store;
    plain->mappings_by_bytes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    plain->location_ids = g_hash_table_new(NULL, NULL);
    plain->mappings = g_ptr_array_new_with_free_func(free_mapping);
    plain->locations = g_array_new(FALSE, FALSE, sizeof(struct reef_plain_location));
    plain->comms = g_array_new(FALSE, FALSE, sizeof(struct reef_plain_comm));
    plain->metrics = g_array_new(FALSE, FALSE, sizeof(struct reef_plain_metric));
    plain->contexts = g_array_new(FALSE, FALSE, sizeof(struct reef_plain_context));
    plain->sample_weights = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_set_clear_func(plain->locations, clear_location);
    g_array_set_clear_func(plain->comms, clear_comm);
    return plain;
}

void reef_plain_free(struct reef_plain *plain)
{
    for (int kind = 0; kind < OTF2_MAPPING_MAX; kind++)
        reef_id_table_clear(&plain->ids[kind]);
    GArray *arrays[] = {plain->locations, plain->comms, plain->metrics, plain->contexts,
                        plain->sample_weights};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(plain->location_ids);
    g_hash_table_unref(plain->mappings_by_bytes);
    g_ptr_array_unref(plain->mappings);
    reef_store_free(plain->store);
    g_free(plain->is_idle);
    g_free(plain->begins_collective);
    g_free(plain);
}

uint32_t reef_plain_find_location(const struct reef_plain *plain, uint64_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(plain->location_ids, GSIZE_TO_POINTER(id))) - 1;
}

static void restore_loss(struct reef_import *import, const char *text)
{
    enum { RANK, COUNT, SPOILS, KIND, TEXT, WORDS };
    g_auto(GStrv) words = g_strsplit(text, " ", WORDS);
    if (g_strv_length(words) == WORDS)
        reef_loader_add_loss(import->loader,
                             (struct reef_loss){(uint32_t)g_ascii_strtoull(words[RANK], NULL, 10),
                                                words[KIND], g_ascii_strtoull(words[COUNT], NULL, 10),
                                                words[TEXT], words[SPOILS][0] == '1'});
}

static void restore_losses(struct reef_import *import)
{
    size_t count;
    const struct reef_otf2_property *all =
        reef_otf2_properties(import->definitions, REEF_OF_TREE_NODE, 0, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(reef_otf2_text(import->definitions, all[i].name), REEF_PROPERTY_LOSS) == 0)
            restore_loss(import, reef_otf2_text(import->definitions, all[i].value));
}

static uint64_t count_stray_files(const struct reef_import *import)
{
    uint64_t count = 0;
    for (guint i = 0; i < import->plain->store->files->len; i++)
        count += reef_holds_events(reef_stored_file_at(import->plain->store, i)->name);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    REEF_EACH_DEFINED (location, import->definitions, location)
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(location->id)))
            count -= reef_store_find_local(import->plain->store, location->id, ".evt") != NULL;
    return count;
}

static void report_flaws(struct reef_import *import)
{
    const struct reef_loss flaws[] = {
        {REEF_NONE, "stray_files", count_stray_files(import),
         "files of events belong to no location that the archive defines, and were not read", false},
        {REEF_NONE, "duplicate_definitions", import->duplicates, "definitions repeat an earlier one", false},
        {REEF_NONE, "unusable_definitions", import->unusable, "definitions build on one that is missing",
         false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++)
        reef_loader_add_loss(import->loader, flaws[i]);
    if (import->plain->is_ours)
        restore_losses(import);
    else
        reef_report_missing_ranks(import->loader);
}

// Matching holds a window for every location at once.
static size_t window_size(const struct reef_trace *trace)
{
    enum { ALL_WINDOWS = 128 << 20, SMALLEST = 1 << 10, LARGEST = 64 << 10 };
    return CLAMP(ALL_WINDOWS / trace->locations->len, SMALLEST, LARGEST);
}

bool reef_plain_load(struct reef_loader *loader, const char *path, GError **error)
{
    struct reef_trace *trace = loader->trace;
    struct reef_store *store = reef_store_open(path, loader->threads, error);
    if (!store)
        return false;
    struct reef_plain *plain = trace->plain = plain_new(store);
    trace->path = g_strdup(path);
    g_autoptr(reef_otf2_definitions) definitions = reef_otf2_definitions_read(store, error);
    if (!definitions)
        return false;
    plain->module =
        reef_add_module(trace, (struct reef_module){.identity = "archive", .path = "", .build_id = ""});
    plain->definition_chunk_size = definitions->anchor.definition_chunk_size;
    plain->is_ours = definitions->anchor.is_ours;

    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) device_numbers = g_hash_table_new(NULL, NULL);
    struct reef_import import = {loader,      trace,          plain,
                                 definitions, .hosts = hosts, .device_numbers = device_numbers};
    reef_import_names(&import);
    reef_import_devices(&import);
    bool has_processes = reef_import_processes(&import, error);
    if (has_processes) {
        plain->files =
            (struct reef_event_files){!store->name, definitions->anchor.event_chunk_size, window_size(trace)};
        reef_import_comms(&import);
        reef_import_metrics(&import);
        reef_import_contexts(&import);
        reef_import_times(&import);
        report_flaws(&import);
    }
    reef_id_table_clear(&import.devices);
    return has_processes;
}
