// Takes in calling contexts, call sites and sampled functions. Their names are in the archive.
#include "archive/plain/import.h"

#include "archive/kept_names.h"
#include "archive/plain/properties.h"

#include <otf2/OTF2_Definitions.h>

static void keep_line(struct reef_import *import, uint64_t address, struct reef_kept_line line)
{
    struct reef_kept_place *place =
        reef_keep_place(import->trace, import->plain->module->identity, address, 1, 0);
    place->is_users = line.line > 0 || line.declared_line > 0;
    place->lines[0] = line;
}

// Our exports have a sampled function's module as its description, and mark a name that a call has too.
static struct reef_kept_line function_of(const struct reef_import *import, uint32_t id)
{
    static const char mark[] = " (sampled)";
    const struct reef_otf2_region *region = REEF_DEFINED(import->definitions, region, id);
    if (!region)
        return (struct reef_kept_line){.name = "(unknown)"};
    const char *full = reef_otf2_text(import->definitions, region->name);
    bool is_marked = import->plain->is_ours && g_str_has_suffix(full, mark);
    g_autofree char *name = g_strndup(full, strlen(full) - (is_marked ? strlen(mark) : 0));
    return (struct reef_kept_line){
        .name = reef_loader_text(import->loader, name),
        .symbol =
            is_marked ? reef_loader_text(import->loader, name) : reef_import_text(import, region->symbol),
        .module = import->plain->is_ours ? reef_import_text(import, region->description) : "",
        .declared_file = reef_import_text(import, region->file),
        .declared_line = region->line};
}

static const char *context_text(const struct reef_import *import, uint64_t id, const char *name)
{
    const char *text = reef_otf2_text_property(import->definitions, REEF_OF_CONTEXT, id, name);
    return text ? reef_loader_text(import->loader, text) : NULL;
}

static uint32_t add_site(struct reef_import *import, uint32_t region, uint64_t context)
{
    struct reef_call_site site = {.region = region, .depth = 1, .addresses = {REEF_CONTEXT_ADDRESS(context)}};
    return g_array_append_val(import->trace->sites, site)->len - 1;
}

static bool has_call_sites(const struct reef_region *region)
{
    return region->family == REEF_FAMILY_MPI || region->family == REEF_FAMILY_CUDA_CALL;
}

// In our exports a context is a call site, and says itself where that is. Otherwise its parent does.
static void import_context(struct reef_import *import, const struct reef_otf2_context *defined, GArray *sites)
{
    struct reef_plain *plain = import->plain;
    const char *caller = context_text(import, defined->id, REEF_PROPERTY_FUNCTION);
    struct reef_kept_line line =
        caller ? (struct reef_kept_line){.name = caller,
                                         .module = context_text(import, defined->id, REEF_PROPERTY_MODULE)}
               : function_of(import, defined->region);
    const struct reef_otf2_source_line *source =
        REEF_DEFINED(import->definitions, source_line, defined->source_line);
    if (source && source->line > 0) {
        line.file = reef_import_text(import, source->file);
        line.line = source->line;
    }
    keep_line(import, REEF_CONTEXT_ADDRESS(plain->contexts->len), line);

    const struct reef_id_table *positions = &import->definitions->contexts.positions;
    struct reef_plain_context context = {
        reef_id_table_find(&plain->ids[OTF2_MAPPING_REGION], defined->region), REEF_NONE,
        reef_id_table_find(positions, defined->parent)};
    if (context.region != REEF_NONE && caller)
        reef_id_pairs_add(sites, defined->source_line,
                          add_site(import, context.region, plain->contexts->len));
    else if (context.region != REEF_NONE && context.parent != REEF_NONE &&
             has_call_sites(reef_region_at(import->trace, context.region)))
        context.site = add_site(import, context.region, context.parent);
    g_array_append_val(plain->contexts, context);
}

static uint64_t weight_of(const struct reef_otf2_interrupt *timer)
{
    enum { LARGEST_EXPONENT = 64 };
    double ns = 1e9 * (double)timer->period;
    double base = timer->base == OTF2_BASE_BINARY ? 2 : 10;
    for (int64_t i = CLAMP(timer->exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT); i != 0; i += i < 0 ? 1 : -1)
        ns = i < 0 ? ns / base : ns * base;
    return timer->mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME && ns < 1e15 ? (uint64_t)(ns + 0.5) : 0;
}

void reef_import_contexts(struct reef_import *import)
{
    struct reef_plain *plain = import->plain;
    reef_sampling_add_module(&reef_process_at(import->trace, 0)->sampling, 1, INT64_MAX,
                             (struct reef_load){.module = plain->module});
    REEF_EACH_DEFINED (region, import->definitions, region)
        if (plain->is_ours && region->paradigm == OTF2_PARADIGM_SAMPLING)
            keep_line(import, REEF_FUNCTION_ADDRESS(region->id), function_of(import, (uint32_t)region->id));

    GArray *contexts = reef_id_pairs_new();
    GArray *sites = reef_id_pairs_new();
    REEF_EACH_DEFINED (context, import->definitions, context) {
        reef_id_pairs_add(contexts, context->id, plain->contexts->len);
        import_context(import, context, sites);
    }
    plain->ids[OTF2_MAPPING_CALLING_CONTEXT] = reef_id_table_of(contexts);
    plain->ids[OTF2_MAPPING_SOURCE_CODE_LOCATION] = reef_id_table_of(sites);

    GArray *timers = reef_id_pairs_new();
    REEF_EACH_DEFINED (timer, import->definitions, interrupt) {
        uint64_t weight_ns = weight_of(timer);
        reef_id_pairs_add(timers, timer->id, plain->sample_weights->len);
        g_array_append_val(plain->sample_weights, weight_ns);
    }
    plain->ids[OTF2_MAPPING_INTERRUPT_GENERATOR] = reef_id_table_of(timers);
    uint64_t period_ns =
        plain->sample_weights->len > 0 ? g_array_index(plain->sample_weights, uint64_t, 0) : 0;
    for (guint i = 0; period_ns > 0 && i < import->trace->processes->len; i++)
        reef_process_at(import->trace, i)->sampling.rate = 1000000000 / period_ns;
}
