#include "archive/sampling.h"

#include "archive/unify.h"

// Far more than any process has. Every address is compared with each of them.
enum { MOST_RANGES = 1 << 14 };

struct range {
    uint64_t start;
    uint64_t size;
    GArray *modules; // by time
};

static void free_thread(void *data)
{
    struct reef_sampled_thread *thread = data;
    g_array_unref(thread->frames);
    g_array_unref(thread->blocked_stack);
    g_free(thread);
}

static void free_range(void *data)
{
    g_array_unref(((struct range *)data)->modules);
    g_free(data);
}

struct reef_sampling *reef_sampling_new(void)
{
    struct reef_sampling *sampling = g_new0(struct reef_sampling, 1);
    sampling->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    sampling->ranges = g_ptr_array_new_with_free_func(free_range);
    return sampling;
}

void reef_sampling_free(struct reef_sampling *sampling)
{
    g_hash_table_unref(sampling->threads);
    g_ptr_array_unref(sampling->ranges);
    g_free(sampling);
}

struct reef_sampled_thread *reef_sampling_add_thread(struct reef_sampling *sampling, uint32_t local_id)
{
    struct reef_sampled_thread *thread = g_hash_table_lookup(sampling->threads, GUINT_TO_POINTER(local_id));
    if (!thread) {
        thread = g_new0(struct reef_sampled_thread, 1);
        thread->frames = g_array_new(FALSE, FALSE, sizeof(struct reef_frame_place));
        thread->blocked_stack = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        g_hash_table_insert(sampling->threads, GUINT_TO_POINTER(local_id), thread);
    }
    return thread;
}

const struct reef_sampled_thread *reef_sampled_thread_at(const struct reef_trace *trace, uint32_t location)
{
    const struct reef_location *place = reef_location_at(trace, location);
    return g_hash_table_lookup(reef_process_at(trace, place->process)->sampling->threads,
                               GUINT_TO_POINTER(place->local_id));
}

static uint64_t time_of(const struct reef_unifier *unifier, uint64_t ticks)
{
    return reef_clock_ns(reef_node_at(unifier->loader->trace, unifier->found->process.node)->clock, ticks);
}

static struct range *find_range(struct reef_sampling *sampling, uint64_t start, uint64_t size)
{
    for (guint i = 0; i < sampling->ranges->len; i++) {
        struct range *range = sampling->ranges->pdata[i];
        sampling->reuses_addresses |= start - range->start < range->size || range->start - start < size;
        if (range->start == start && range->size == size)
            return range;
    }
    if (sampling->ranges->len == MOST_RANGES)
        return NULL;
    struct range *range = g_new(struct range, 1);
    *range = (struct range){start, size, g_array_new(FALSE, FALSE, sizeof(struct reef_module))};
    g_ptr_array_add(sampling->ranges, range);
    return range;
}

bool reef_sampling_add_module(struct reef_sampling *sampling, uint64_t start, uint64_t size,
                              const struct reef_module *module)
{
    struct range *range = find_range(sampling, start, size);
    if (range)
        g_array_append_vals(range->modules, module, 1);
    return range != NULL;
}

static void add_module(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    enum { TICKS, START, SIZE, START_IN_FILE, ROLE, FILE_SIZE, MODIFIED };
    uint64_t start = reef_number(definition, START);
    struct reef_module module = {
        .path = reef_loader_text(unifier->loader, reef_text(definition, 0)),
        .build_id = reef_loader_text(unifier->loader, reef_text(definition, 1)),
        .file_size = reef_number(definition, FILE_SIZE),
        .modified_ns = reef_number(definition, MODIFIED),
        .role = (enum reef_module_role)(uint8_t)reef_number(definition, ROLE),
        .bias = start - reef_number(definition, START_IN_FILE),
        .since_ns = time_of(unifier, reef_number(definition, TICKS)),
    };
    g_autofree char *identity =
        g_strdup_printf("%u %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s %s", module.role, module.file_size,
                        module.modified_ns, module.build_id, module.path);
    module.identity = reef_loader_text(unifier->loader, identity);
    unifier->unusable += !reef_sampling_add_module(unifier->found->process.sampling, start,
                                                   reef_number(definition, SIZE), &module);
}

static void add_standstill(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    enum { LOCATION, TICKS, SINCE, STANDSTILL, ADDRESSES };
    struct reef_sampled_thread *thread = reef_sampling_add_thread(
        unifier->found->process.sampling, (uint32_t)reef_number(definition, LOCATION));
    uint64_t standstill = reef_number(definition, STANDSTILL);
    bool holds =
        standstill <= REEF_STANDSTILL_BUSY && thread->last_event_ticks <= reef_number(definition, TICKS);
    thread->standstill = holds ? (enum reef_standstill)standstill : REEF_STANDSTILL_OVER;
    thread->noted_ns = time_of(unifier, reef_number(definition, TICKS));
    thread->still_since_ns = time_of(unifier, reef_number(definition, SINCE));
    g_array_set_size(thread->blocked_stack, 0);
    for (size_t i = ADDRESSES; i < MIN(definition->number_count, ADDRESSES + REEF_DEEPEST_STACK); i++)
        g_array_append_val(thread->blocked_stack, definition->numbers[i]);
}

// Processes load a module at different addresses, so a site is known by its offsets.
static void add_call_site(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    enum { ID, REGION, TICKS, ADDRESSES };
    struct reef_trace *trace = unifier->loader->trace;
    const struct reef_process *process = &unifier->found->process;
    struct reef_call_site site = {
        .region = reef_map_id(&process->maps[REEF_REF_REGION], reef_number(definition, REGION)),
        .process = trace->processes->len,
        .time_ns = time_of(unifier, reef_number(definition, TICKS))};
    reef_unifier_map(unifier, REEF_REF_REGION, reef_number(definition, ID), site.region);
    uint64_t key[1 + 2 * REEF_MOST_SITE_FRAMES] = {site.region};
    for (; site.depth < REEF_MOST_SITE_FRAMES && ADDRESSES + site.depth < definition->number_count;
         site.depth++) {
        uint64_t address = site.addresses[site.depth] = definition->numbers[ADDRESSES + site.depth];
        const struct reef_module *module = reef_module_holding(process->sampling, address, site.time_ns);
        key[1 + 2 * site.depth] = module ? (uintptr_t)module->identity : 0;
        key[2 + 2 * site.depth] = module ? address - module->bias : 0;
    }
    if (site.region == REEF_NONE || site.depth == 0)
        return;
    bool added;
    uint32_t id =
        reef_loader_intern(unifier->loader->ids[REEF_REF_SITE], key, sizeof key, trace->sites->len, &added);
    if (added)
        g_array_append_val(trace->sites, site);
    reef_unifier_map(unifier, REEF_REF_SITE, reef_number(definition, ID), id);
}

void reef_unify_sampling(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_sampling *sampling = unifier->found->process.sampling;
    if (definition->type == REEF_DEFINE_MODULE) {
        add_module(unifier, definition);
    } else if (definition->type == REEF_DEFINE_CALL_SITE) {
        add_call_site(unifier, definition);
    } else if (definition->type == REEF_DEFINE_STANDSTILL) {
        add_standstill(unifier, definition);
    } else {
        sampling->rate = reef_number(definition, 0);
        sampling->excluded_ns = reef_number(definition, 1);
    }
}

void reef_sampling_retime(struct reef_sampling *sampling, const GArray *shifts)
{
    for (guint i = 0; i < sampling->ranges->len; i++) {
        GArray *modules = ((struct range *)sampling->ranges->pdata[i])->modules;
        for (guint k = 0; k < modules->len; k++)
            reef_shift(shifts, &g_array_index(modules, struct reef_module, k).since_ns);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, sampling->threads);
    for (struct reef_sampled_thread *thread; g_hash_table_iter_next(&each, NULL, (void **)&thread);) {
        reef_shift(shifts, &thread->still_since_ns);
        reef_shift(shifts, &thread->noted_ns);
    }
}

static const struct reef_module *latest_by(const GArray *modules, uint64_t time_ns)
{
    guint low = 0;
    for (guint high = modules->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(modules, struct reef_module, middle).since_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(modules, struct reef_module, low > 0 ? low - 1 : 0);
}

// The last one defined by then is the right one. Failing that, it is the next one to be defined.
static bool fits_better(const struct reef_module *module, const struct reef_module *best, uint64_t time_ns)
{
    if (best->since_ns > time_ns)
        return module->since_ns < best->since_ns;
    return module->since_ns <= time_ns && module->since_ns > best->since_ns;
}

const struct reef_module *reef_module_holding(const struct reef_sampling *sampling, uint64_t address,
                                              uint64_t time_ns)
{
    const struct reef_module *best = NULL;
    for (guint i = 0; address != 0 && i < sampling->ranges->len; i++) {
        const struct range *range = sampling->ranges->pdata[i];
        if (address - range->start >= range->size)
            continue;
        const struct reef_module *module = latest_by(range->modules, time_ns);
        if (!sampling->reuses_addresses)
            return module;
        if (!best || fits_better(module, best, time_ns))
            best = module;
    }
    return best;
}
