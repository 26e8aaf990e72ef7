// A location's mapping tables and clock offsets. libotf2 would spend a whole chunk of memory on each.
#include "archive/keyed.h"
#include "archive/plain/import.h"

enum { MAPPING_TABLE = 5, CLOCK_OFFSET = 6 };

struct reading {
    struct reef_plain *plain;
    struct reef_plain_location *location;
};

// Locations are mapped all the way to the trace's, since the archive's ids are too wide for a table.
static struct reef_id_table *read_table(const struct reef_plain *plain, uint64_t kind,
                                        struct reef_bytes *fields)
{
    uint64_t count = reef_unpack(fields, 8);
    bool is_sparse = reef_read_fixed(fields, 1);
    GArray *pairs = reef_id_pairs_new();
    for (uint64_t i = 0; i < count && !fields->failed; i++) {
        uint64_t from = is_sparse ? reef_unpack(fields, 8) : i;
        uint64_t to = reef_unpack(fields, 8);
        reef_id_pairs_add(pairs, from,
                          kind == OTF2_MAPPING_LOCATION ? reef_plain_find_location(plain, to) : to);
    }
    struct reef_id_table *table = g_new(struct reef_id_table, 1);
    *table = reef_id_table_of(pairs);
    g_ptr_array_add(plain->mappings, table);
    return table;
}

static bool add_mapping(const struct reading *reading, struct reef_bytes fields)
{
    g_autoptr(GBytes) key = g_bytes_new(fields.at, reef_bytes_left(&fields));
    uint64_t kind = reef_read_fixed(&fields, 1);
    if (kind >= OTF2_MAPPING_MAX)
        return true;
    struct reef_id_table *table = g_hash_table_lookup(reading->plain->mappings_by_bytes, key);
    if (!table) {
        table = read_table(reading->plain, kind, &fields);
        if (!fields.failed)
            g_hash_table_insert(reading->plain->mappings_by_bytes, g_bytes_ref(key), table);
    }
    reading->location->mappings[kind] = table;
    return !fields.failed;
}

static bool add_offset(GArray *offsets, struct reef_bytes fields)
{
    struct reef_clock_offset offset;
    offset.ticks = reef_read_fixed(&fields, 8);
    offset.offset = (int64_t)reef_unpack(&fields, 8);
    if (offsets->len == 0 ||
        offset.ticks > g_array_index(offsets, struct reef_clock_offset, offsets->len - 1).ticks)
        g_array_append_val(offsets, offset);
    return !fields.failed;
}

static bool visit(void *context, uint8_t type, struct reef_bytes fields)
{
    const struct reading *reading = context;
    if (type == MAPPING_TABLE)
        return add_mapping(reading, fields);
    return type != CLOCK_OFFSET || add_offset(reading->location->offsets, fields);
}

static bool read_file(struct reef_plain *plain, const GByteArray *file, struct reef_plain_location *location)
{
    location->offsets = g_array_new(FALSE, FALSE, sizeof(struct reef_clock_offset));
    bool is_sound =
        reef_walk_definitions(file, plain->definition_chunk_size, visit, &(struct reading){plain, location});
    // libotf2 ignores a single offset too.
    if (location->offsets->len < 2)
        g_clear_pointer(&location->offsets, g_array_unref);
    return is_sound;
}

static bool has_local_definitions(const struct reef_store *store)
{
    for (guint i = 0; i < store->files->len; i++) {
        const char *name = reef_stored_file_at(store, i)->name;
        if (g_str_has_prefix(name, REEF_STORED_NAME "/") && g_str_has_suffix(name, ".def"))
            return true;
    }
    return false;
}

static int by_id(const void *left, const void *right)
{
    return reef_compare((*(struct reef_plain_location *const *)left)->id,
                        (*(struct reef_plain_location *const *)right)->id);
}

void reef_plain_make_readable(const struct reef_trace *trace, const struct reef_view *view,
                              struct reef_share processes)
{
    struct reef_plain *plain = trace->plain;
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    for (uint32_t index = processes.first; index < processes.end; index++) {
        struct reef_process *process = reef_process_at(trace, index);
        if (process->is_readable || !reef_view_has_process(view, trace, index))
            continue;
        process->is_readable = true;
        for (uint32_t i = 0; i < process->location_count; i++)
            g_ptr_array_add(locations, reef_plain_location_at(plain, process->first_location + i));
    }
    // Packed files of definitions share frames, so they are read in the order in which they lie there.
    g_ptr_array_sort(locations, by_id);
    g_autoptr(reef_store_reader) reader = reef_store_reader_noting(plain->store, trace->failure);
    bool are_expected = has_local_definitions(plain->store);
    for (guint i = 0; i < locations->len; i++) {
        struct reef_plain_location *location = locations->pdata[i];
        const struct reef_stored_file *stored = reef_store_find_local(plain->store, location->id, ".def");
        g_autoptr(GByteArray) file = stored ? reef_store_load(reader, stored, NULL) : NULL;
        location->lacks_definitions =
            file ? !read_file(plain, file, location) : stored || (are_expected && location->events);
    }
}

// Offsets hold at their times, and go on in straight lines between and beyond them.
uint64_t reef_plain_correct(const struct reef_plain_location *location, guint *piece, uint64_t ticks)
{
    const struct reef_clock_offset *all = (const void *)location->offsets->data;
    while (*piece > 0 && ticks < all[*piece].ticks)
        --*piece;
    while (*piece + 2 < location->offsets->len && ticks > all[*piece + 1].ticks)
        ++*piece;
    const struct reef_clock_offset *from = &all[*piece];
    double rise = (double)(int64_t)((uint64_t)from[1].offset - (uint64_t)from->offset);
    double drift = rise / (double)(from[1].ticks - from->ticks) * (double)(int64_t)(ticks - from->ticks);
    drift = CLAMP(drift, -1e18, 1e18);
    uint64_t offset = (uint64_t)from->offset + (uint64_t)(int64_t)(drift + (drift < 0 ? -0.5 : 0.5));
    return (int64_t)offset < 0 && -offset > ticks ? 0 : ticks + offset;
}
