// Takes in what the sources of events on the CPU define: POSIX files, joins, and places in the code.
#include "archive/unify.h"

#include "archive/demangle.h"

static void add_file(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    GArray *files = unifier->loader->trace->files;
    struct reef_file file = {REEF_NONE, reef_loader_text(unifier->loader, reef_text(definition, 0))};
    reef_unifier_map(unifier, REEF_REF_FILE, reef_number(definition, 0), files->len);
    g_array_append_val(files, file);
}

// The name is a prefix, a symbol, and then the compiler's suffix or an offset.
static void demangle_parallel_region(struct reef_loader *loader, struct reef_region *region)
{
    const char *place = region->symbol + strlen(REEF_PARALLEL_PREFIX);
    g_autofree char *symbol = g_strndup(place, strcspn(place, ".+"));
    g_autofree char *function = reef_demangle(symbol);
    g_autofree char *name = g_strconcat(REEF_PARALLEL_PREFIX, function, place + strlen(symbol), NULL);
    region->name = reef_loader_text(loader, name);
}

static void place_region(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    const struct reef_trace *trace = unifier->loader->trace;
    uint32_t id = reef_map_id(&unifier->maps[REEF_REF_REGION], reef_number(definition, 0));
    struct reef_region *region = id == REEF_NONE ? NULL : reef_region_at(trace, id);
    if (!region || region->code.address)
        return;
    unifier->keeps_modules = true;
    region->code.process = trace->processes->len;
    region->code.ticks = reef_number(definition, 1);
    region->code.address = reef_number(definition, 2);
    region->code.offset = reef_number(definition, 3);
    if (g_str_has_prefix(region->symbol, REEF_PARALLEL_PREFIX))
        demangle_parallel_region(unifier->loader, region);
}

static void note_join(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    reef_found_location(unifier->found, (uint32_t)reef_number(definition, 0))->was_joined = true;
}

bool reef_unify_cpu_object(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    switch (definition->type) {
    case REEF_DEFINE_POSIX_FILE:
        add_file(unifier, definition);
        return true;
    case REEF_DEFINE_REGION_CODE:
        place_region(unifier, definition);
        return true;
    case REEF_DEFINE_THREAD_JOINED:
        note_join(unifier, definition);
        return true;
    default:
        return false;
    }
}
