// Takes in modules, call sites and standstills.
#include "archive/sampling.h"
#include "archive/unify.h"

static uint64_t time_of(const struct reef_unifier *unifier, uint64_t ticks)
{
    return reef_clock_ns(reef_node_at(unifier->loader->trace, unifier->found->process.node)->clock, ticks);
}

enum { MODULE_TICKS, START, SIZE, START_IN_FILE, ROLE, FILE_SIZE, MODIFIED };

static const struct reef_module *intern_module(struct reef_loader *loader,
                                               const struct reef_definition *definition)
{
    struct reef_module module = {
        .path = reef_loader_text(loader, reef_text(definition, 0)),
        .build_id = reef_loader_text(loader, reef_text(definition, 1)),
        .file_size = reef_number(definition, FILE_SIZE),
        .modified_ns = reef_number(definition, MODIFIED),
        .role = (enum reef_module_role)(uint8_t)reef_number(definition, ROLE),
    };
    uint64_t key[] = {(uintptr_t)module.path, (uintptr_t)module.build_id, module.file_size,
                      module.modified_ns, module.role};
    bool added;
    uint32_t id =
        reef_loader_intern(loader->module_ids, key, sizeof key, loader->trace->modules->len, &added);
    if (!added)
        return loader->trace->modules->pdata[id];
    g_autofree char *identity =
        g_strdup_printf("%u %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s %s", module.role, module.file_size,
                        module.modified_ns, module.build_id, module.path);
    module.identity = reef_loader_text(loader, identity);
    return reef_add_module(loader->trace, module);
}

static void add_module(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    uint64_t start = reef_number(definition, START);
    struct reef_load load = {intern_module(unifier->loader, definition),
                             start - reef_number(definition, START_IN_FILE),
                             time_of(unifier, reef_number(definition, MODULE_TICKS))};
    unifier->unusable += !reef_sampling_add_module(&unifier->found->process.sampling, start,
                                                   reef_number(definition, SIZE), load);
}

static void add_standstill(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    enum { LOCATION, TICKS, SINCE, STANDSTILL, ADDRESSES };
    uint32_t local_id = (uint32_t)reef_number(definition, LOCATION);
    const struct reef_location *location = reef_known_location(unifier->found, local_id);
    struct reef_sampled_thread *thread =
        reef_sampling_add_thread(&unifier->found->process.sampling, local_id);
    uint64_t standstill = reef_number(definition, STANDSTILL);
    bool has_gone_on = location && location->last_event_ticks > reef_number(definition, TICKS);
    bool holds = standstill <= REEF_STANDSTILL_BUSY && !has_gone_on;
    thread->standstill = holds ? (enum reef_standstill)standstill : REEF_STANDSTILL_OVER;
    thread->noted_ns = time_of(unifier, reef_number(definition, TICKS));
    thread->still_since_ns = time_of(unifier, reef_number(definition, SINCE));
    g_array_set_size(thread->blocked_stack, 0);
    for (size_t i = ADDRESSES; i < MIN(definition->number_count, ADDRESSES + REEF_DEEPEST_STACK); i++)
        g_array_append_val(thread->blocked_stack, definition->numbers[i]);
    unifier->keeps_modules |= thread->blocked_stack->len > 0;
}

// Processes load a module at different addresses, so a site is known by its offsets.
static void add_call_site(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    enum { ID, REGION, TICKS, ADDRESSES };
    struct reef_trace *trace = unifier->loader->trace;
    const struct reef_process *process = &unifier->found->process;
    struct reef_call_site site = {
        .region = reef_map_id(&unifier->maps[REEF_REF_REGION], reef_number(definition, REGION)),
        .process = trace->processes->len,
        .time_ns = time_of(unifier, reef_number(definition, TICKS))};
    reef_unifier_map(unifier, REEF_REF_REGION, reef_number(definition, ID), site.region);
    uint64_t key[1 + 2 * REEF_MOST_SITE_FRAMES] = {site.region};
    for (; site.depth < REEF_MOST_SITE_FRAMES && ADDRESSES + site.depth < definition->number_count;
         site.depth++) {
        uint64_t address = site.addresses[site.depth] = definition->numbers[ADDRESSES + site.depth];
        const struct reef_load *load = reef_load_holding(&process->sampling, address, site.time_ns);
        key[1 + 2 * site.depth] = load ? (uintptr_t)load->module->identity : 0;
        key[2 + 2 * site.depth] = load ? address - load->bias : 0;
    }
    if (site.region == REEF_NONE || site.depth == 0)
        return;
    bool added;
    uint32_t id =
        reef_loader_intern(unifier->loader->ids[REEF_REF_SITE], key, sizeof key, trace->sites->len, &added);
    unifier->keeps_modules |= added;
    if (added)
        g_array_append_val(trace->sites, site);
    reef_unifier_map(unifier, REEF_REF_SITE, reef_number(definition, ID), id);
}

void reef_unify_sampling(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_sampling *sampling = &unifier->found->process.sampling;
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
