// Merges a process's names, locations and counters into the trace.
#include "archive/unify.h"

#include "archive/demangle.h"
#include "archive/relay.h"
#include "archive/sampling.h"
#include "archive/setup.h"

enum { SMALLEST_DEFINITION = 8 }; // bytes, for one with an id

void reef_unifier_map(struct reef_unifier *unifier, enum reef_reference kind, uint64_t local, uint32_t id)
{
    // Ids are dense, so a huge one in a small file is an error, not a reason to allocate.
    uint64_t most = unifier->file.size * REEF_MAX_DEFINITION_EXPANSION / SMALLEST_DEFINITION + 4096;
    if (id == REEF_NONE || local > MIN(most, INT32_MAX)) {
        unifier->unusable++;
        return;
    }
    struct reef_id_map *map = &unifier->maps[kind];
    if (local >= map->count) {
        uint32_t count = (uint32_t)(local + local / 2 + 4);
        map->ids = g_renew(uint32_t, map->ids, count);
        memset(map->ids + map->count, 0xff, (count - map->count) * sizeof(uint32_t));
        map->count = count;
    }
    map->ids[local] = id;
}

static void add_region(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_loader *loader = unifier->loader;
    struct reef_region region = {
        .symbol = reef_loader_text(loader, reef_text(definition, 0)),
        .file = reef_loader_text(loader, reef_text(definition, 1)),
        .role = (uint8_t)reef_number(definition, 1),
        .paradigm = (uint8_t)reef_number(definition, 2),
    };
    uint64_t key[] = {(uintptr_t)region.symbol, (uintptr_t)region.file, region.role, region.paradigm};
    bool added;
    uint32_t id = reef_loader_intern(loader->ids[REEF_REF_REGION], key, sizeof key,
                                     loader->trace->regions->len, &added);
    if (added) {
        reef_classify_region(&region);
        g_autofree char *name =
            reef_is_label(&region) ? g_strdup(region.symbol) : reef_demangle(region.symbol);
        region.name = reef_loader_text(loader, name);
        g_array_append_val(loader->trace->regions, region);
    }
    reef_unifier_map(unifier, REEF_REF_REGION, reef_number(definition, 0), id);
}

static void add_counter(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_loader *loader = unifier->loader;
    struct reef_counter counter = {
        .process = loader->trace->processes->len,
        .location = reef_found_location(unifier->found, (uint32_t)reef_number(definition, 1))->local_id,
        .device = (uint32_t)reef_number(definition, 2),
        .mode = (uint8_t)reef_number(definition, 3),
        .name = reef_loader_text(loader, reef_text(definition, 0)),
        .unit = reef_loader_text(loader, reef_text(definition, 1)),
        .description = reef_loader_text(loader, reef_text(definition, 2)),
    };
    reef_unifier_map(unifier, REEF_REF_COUNTER, reef_number(definition, 0), loader->trace->counters->len);
    g_array_append_val(loader->trace->counters, counter);
}

static void add_name(struct reef_unifier *unifier, GHashTable *names,
                     const struct reef_definition *definition)
{
    g_hash_table_insert(names, GUINT_TO_POINTER(reef_number(definition, 0)),
                        (void *)reef_loader_text(unifier->loader, reef_text(definition, 0)));
}

static void describe_location(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_location *location =
        reef_found_location(unifier->found, (uint32_t)reef_number(definition, 0));
    if (definition->type == REEF_DEFINE_THREAD) {
        location->thread_id = (uint32_t)reef_number(definition, 1);
    } else if (definition->type == REEF_DEFINE_THREAD_END) {
        location->last_ticks = MAX(location->last_ticks, reef_number(definition, 1));
        location->cpu_ns = reef_number(definition, 2);
        location->has_ended = true;
    } else if (location->local_id == 0) {
        unifier->unusable++;
    } else if (definition->type == REEF_DEFINE_SIDE_LANE) {
        bool has_ranges = reef_number(definition, 1) == REEF_LOCATION_RANGES;
        location->kind = has_ranges ? REEF_LOCATION_RANGES : REEF_LOCATION_COUNTERS;
        location->is_gpu = false;
    } else {
        uint64_t kind = reef_number(definition, 5);
        bool is_unified = kind == REEF_LOCATION_MIGRATIONS || kind == REEF_LOCATION_FAULTS;
        location->kind = is_unified ? (enum reef_location_kind)kind : REEF_LOCATION_STREAM;
        location->is_gpu = true;
        location->gpu.device = (uint32_t)reef_number(definition, 1);
        location->gpu.context = (uint32_t)reef_number(definition, 2);
        location->gpu.stream = (uint32_t)reef_number(definition, 3);
        location->gpu.lane = (uint32_t)reef_number(definition, 4);
    }
}

static void visit(void *context, const struct reef_definition *definition)
{
    struct reef_unifier *unifier = context;
    uint32_t rank = unifier->found->process.rank;
    uint64_t first = reef_number(definition, 0);
    switch (definition->type) {
    case REEF_DEFINE_STRING:
        reef_unifier_map(unifier, REEF_REF_STRING, first,
                         reef_loader_string(unifier->loader, reef_text(definition, 0)));
        break;
    case REEF_DEFINE_REGION:
        add_region(unifier, definition);
        break;
    case REEF_DEFINE_SAMPLING:
    case REEF_DEFINE_MODULE:
    case REEF_DEFINE_CALL_SITE:
    case REEF_DEFINE_STANDSTILL:
        reef_unify_sampling(unifier, definition);
        break;
    case REEF_DEFINE_SETUP:
    case REEF_DEFINE_GPU_COUNTS:
        reef_unify_setup(unifier, definition);
        break;
    case REEF_DEFINE_LOSS:
        reef_loader_add_loss(
            unifier->loader,
            (struct reef_loss){rank, reef_text(definition, 0), first, reef_text(definition, 1),
                               (reef_number(definition, 1) & REEF_LOSS_SPOILS) && rank != REEF_NONE});
        unifier->found->process.loss_effects |= (unsigned)reef_number(definition, 1);
        break;
    case REEF_DEFINE_THREAD:
    case REEF_DEFINE_THREAD_END:
    case REEF_DEFINE_GPU_LANE:
    case REEF_DEFINE_SIDE_LANE:
        describe_location(unifier, definition);
        break;
    case REEF_DEFINE_THREAD_NAME:
        add_name(unifier, unifier->thread_names, definition);
        break;
    case REEF_DEFINE_STREAM_NAME:
        add_name(unifier, unifier->stream_names, definition);
        break;
    case REEF_DEFINE_COUNTER:
        add_counter(unifier, definition);
        break;
    default:
        if (!reef_unify_gpu_object(unifier, definition))
            reef_unify_mpi_object(unifier, definition);
        break;
    }
}

static void complete_location(struct reef_unifier *unifier, struct reef_location *location)
{
    if (location->kind == REEF_LOCATION_THREAD)
        location->name = g_hash_table_lookup(unifier->thread_names, GUINT_TO_POINTER(location->thread_id));
    if (location->is_gpu)
        location->gpu.device = reef_unifier_device(unifier, location->gpu.device);
    if (location->kind != REEF_LOCATION_STREAM)
        return;
    location->name = g_hash_table_lookup(unifier->stream_names, GUINT_TO_POINTER(location->gpu.stream));
    void *stream;
    location->gpu.is_default =
        g_hash_table_lookup_extended(unifier->default_streams, GUINT_TO_POINTER(location->gpu.context), NULL,
                                     &stream) &&
        GPOINTER_TO_UINT(stream) == location->gpu.stream;
}

// Until now they name their devices and locations as the process does.
static void complete_counters(struct reef_unifier *unifier, guint first)
{
    const struct reef_trace *trace = unifier->loader->trace;
    const struct reef_process *process = &unifier->found->process;
    for (guint i = first; i < trace->counters->len; i++) {
        struct reef_counter *counter = reef_counter_at(trace, i);
        counter->location = process->first_location + reef_location_index(trace, process, counter->location);
        if (counter->device != REEF_NONE)
            counter->device = reef_unifier_device(unifier, counter->device);
    }
}

static void move_locations(struct reef_unifier *unifier, const GPtrArray *locations)
{
    struct reef_trace *trace = unifier->loader->trace;
    struct reef_process *process = &unifier->found->process;
    const struct reef_clock *clock = reef_node_at(trace, process->node)->clock;
    process->first_location = trace->locations->len;
    process->begin_ns = reef_clock_ns(clock, unifier->found->first_ticks);
    process->end_ns = MAX(process->begin_ns, reef_clock_ns(clock, process->status.ticks));

    for (guint i = 0; i < locations->len; i++) {
        struct reef_location *location = locations->pdata[i];
        location->process = trace->processes->len;
        location->begin_ns = process->begin_ns;
        if (location->local_id != 0 && location->first_ticks != UINT64_MAX)
            location->begin_ns = reef_clock_ns(clock, location->first_ticks);
        location->end_ns = MAX(location->begin_ns, reef_clock_ns(clock, location->last_ticks));
        process->end_ns = MAX(process->end_ns, location->end_ns);
        complete_location(unifier, location);
        g_array_append_val(trace->locations, *location);
        location->frames = (struct reef_frame_list){0};
        process->location_count++;
    }
    for (uint32_t i = 0; i < process->location_count; i++) {
        struct reef_location *location = reef_location_at(trace, process->first_location + i);
        if (i == 0 || (!location->is_gpu && !location->has_ended))
            location->end_ns = process->end_ns;
    }
    trace->duration_ns = MAX(trace->duration_ns, process->end_ns);
}

// What only reading its events needs stays with the process's owner.
static void keep_what_is_needed(struct reef_unifier *unifier)
{
    struct reef_process *process = &unifier->found->process;
    if (process->is_readable)
        process->maps = reef_shared_id_maps(unifier->loader->trace, unifier->maps);
    for (int kind = 0; kind < REEF_REF_KINDS; kind++)
        g_free(unifier->maps[kind].ids);
    if (!process->is_readable && !unifier->keeps_modules)
        reef_sampling_drop_modules(&process->sampling);
    reef_loader_share(unifier->loader, &process->setup);
}

static bool unify_process(struct reef_loader *loader, struct reef_found_process *found,
                          struct reef_bytes definitions, GError **error)
{
    g_autoptr(GHashTable) thread_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stream_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) default_streams = g_hash_table_new(NULL, NULL);
    struct reef_unifier unifier = {.loader = loader,
                                   .found = found,
                                   .thread_names = thread_names,
                                   .stream_names = stream_names,
                                   .default_streams = default_streams};
    struct reef_process *process = &found->process;
    guint first_counter = loader->trace->counters->len;
    reef_report_process_losses(loader, found);
    reef_visit_definitions(definitions, loader->zstd, visit, &unifier, &unifier.file);
    keep_what_is_needed(&unifier);
    g_autoptr(GPtrArray) locations = reef_found_locations(found);
    if (loader->trace->locations->len + locations->len > REEF_MAX_LOCATIONS)
        return reef_fail(error, "%s: past the limit of %d locations", loader->trace->path,
                         REEF_MAX_LOCATIONS);

    // A running process may be in the middle of a write.
    bool cut = unifier.file.ends_cut && process->ending != REEF_STILL_RUNNING;
    reef_loader_add_loss(loader, (struct reef_loss){process->rank, "damaged_definitions",
                                                    unifier.file.damaged_spans + cut + unifier.unusable,
                                                    "definitions are cut, damaged or missing",
                                                    process->rank != REEF_NONE});
    if (unifier.file.damaged_spans + cut + unifier.unusable > 0)
        process->loss_effects |= REEF_LOSS_HOLES;
    if (process->command->len == 0) {
        uint32_t unknown = reef_loader_string(loader, "unknown");
        g_array_append_val(process->command, unknown);
    }
    move_locations(&unifier, locations);
    complete_counters(&unifier, first_counter);
    loader->trace->ranked_processes += process->rank != REEF_NONE;
    g_array_append_val(loader->trace->processes, *process);
    *process = (struct reef_process){0};
    return true;
}

struct unifying {
    struct reef_loader *loader;
    GPtrArray *all;
};

// They are read anew, so that they cover all frames that have been indexed.
static bool put_definitions(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                            GError **error)
{
    (void)reading;
    const struct reef_found_process *found = ((const struct unifying *)context)->all->pdata[index];
    return reef_fetch_definitions(found->process.path, found->pending, parcel, error);
}

static bool take_definitions(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    const struct unifying *unifying = context;
    bool is_unified = unify_process(unifying->loader, unifying->all->pdata[index], *bytes, error);
    reef_found_process_retire(unifying->all, index);
    return is_unified;
}

bool reef_unify_processes(struct reef_loader *loader, GPtrArray *all, GError **error)
{
    return reef_relay(&(struct reef_relay){NULL, loader->threads, all->len, false,
                                           &(struct unifying){loader, all}, put_definitions, take_definitions,
                                           .opens_briefly = true},
                      error);
}
