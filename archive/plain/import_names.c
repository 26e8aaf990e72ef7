// Takes in an archive's strings, regions, attributes and parameters.
#include "archive/plain/import.h"

#include "archive/demangle.h"

#include <otf2/OTF2_Definitions.h>

struct alias {
    const char *name;
    enum reef_attribute_id id;
};

static void import_strings(struct reef_import *import)
{
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (string, import->definitions, string)
        reef_id_pairs_add(pairs, string->id, reef_loader_string(import->loader, string->text));
    import->plain->ids[OTF2_MAPPING_STRING] = reef_id_table_of(pairs);
}

static bool has_mpi_regions(const struct reef_otf2_definitions *definitions)
{
    REEF_EACH_DEFINED (region, definitions, region)
        if (region->paradigm == OTF2_PARADIGM_MPI)
            return true;
    return false;
}

// EZTrace calls everything a user's region. Old Score-P has an artificial one of MPI's around the whole run.
static OTF2_Paradigm paradigm_of(const struct reef_otf2_region *defined, const char *name, bool goes_by_name)
{
    if (defined->paradigm == OTF2_PARADIGM_MPI && defined->role == OTF2_REGION_ROLE_ARTIFICIAL)
        return OTF2_PARADIGM_MEASUREMENT_SYSTEM;
    bool is_vague = defined->paradigm <= OTF2_PARADIGM_USER || defined->paradigm == OTF2_PARADIGM_NONE;
    return goes_by_name && is_vague && g_ascii_strncasecmp(name, "MPI_", 4) == 0 ? OTF2_PARADIGM_MPI
                                                                                 : defined->paradigm;
}

static uint32_t import_region(struct reef_import *import, const struct reef_otf2_region *defined,
                              bool goes_by_name)
{
    struct reef_region region = {.name = reef_import_text(import, defined->name),
                                 .symbol = reef_import_text(import, defined->symbol),
                                 .file = reef_import_text(import, defined->file),
                                 .role = defined->role};
    region.symbol = region.symbol[0] ? region.symbol : region.name;
    region.paradigm = paradigm_of(defined, region.name, goes_by_name);
    uint64_t key[] = {(uintptr_t)region.name, (uintptr_t)region.symbol, (uintptr_t)region.file, region.role,
                      region.paradigm};
    bool added;
    uint32_t id = reef_loader_intern(import->loader->ids[REEF_REF_REGION], key, sizeof key,
                                     import->trace->regions->len, &added);
    if (!added)
        return id;
    reef_classify_region(&region);
    if (!reef_is_label(&region)) {
        g_autofree char *name = reef_demangle(region.name);
        region.name = reef_loader_text(import->loader, name);
    }
    g_array_append_val(import->trace->regions, region);
    return id;
}

static bool begins_collective(const struct reef_region *region)
{
    static const char *const operations[] = {"barrier", "bcast", "gather", "scatter", "all",
                                             "reduce",  "scan",  "exscan", "neighbor"};
    static const char prefix[] = "MPI_I";
    if (region->family != REEF_FAMILY_MPI || g_ascii_strncasecmp(region->name, prefix, strlen(prefix)) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_str_has_prefix(region->name + strlen(prefix), operations[i]))
            return true;
    return false;
}

static void import_regions(struct reef_import *import)
{
    struct reef_plain *plain = import->plain;
    bool goes_by_name = !plain->is_ours && !has_mpi_regions(import->definitions);
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (region, import->definitions, region)
        if (!plain->is_ours || region->paradigm != OTF2_PARADIGM_SAMPLING)
            reef_id_pairs_add(pairs, region->id, import_region(import, region, goes_by_name));
    plain->ids[OTF2_MAPPING_REGION] = reef_id_table_of(pairs);

    plain->is_idle = g_new(bool, import->trace->regions->len);
    plain->begins_collective = g_new(bool, import->trace->regions->len);
    for (guint id = 0; id < import->trace->regions->len; id++) {
        const struct reef_region *region = reef_region_at(import->trace, id);
        plain->is_idle[id] =
            region->role == OTF2_REGION_ROLE_ARTIFICIAL && g_str_has_suffix(region->name, " IDLE");
        plain->begins_collective[id] = !plain->is_ours && begins_collective(region);
    }
}

static uint32_t find_alias(const struct alias *aliases, const char *name)
{
    while (aliases->name && strcmp(aliases->name, name) != 0)
        aliases++;
    return aliases->name ? aliases->id : REEF_NONE;
}

static void import_attributes(struct reef_import *import)
{
    static const struct alias ours[] = {
#define X(id, type, name, description) {name, REEF_ATTRIBUTE_##id},
        REEF_ATTRIBUTES(X)
#undef X
            {0}};
    static const struct alias score_p[] = {
        {"CUDA_STREAM_REF", REEF_ATTRIBUTE_STREAM}, {"CUDA_EVENT_REF", REEF_ATTRIBUTE_EVENT}, {0}};
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (attribute, import->definitions, attribute) {
        const char *name = reef_otf2_text(import->definitions, attribute->name);
        uint32_t id = find_alias(ours, name);
        bool is_ours = id != REEF_NONE && reef_attribute_type(id) == attribute->type;
        reef_id_pairs_add(pairs, attribute->id, is_ours ? id : find_alias(score_p, name));
    }
    import->plain->ids[OTF2_MAPPING_ATTRIBUTE] = reef_id_table_of(pairs);
}

static void import_parameters(struct reef_import *import)
{
    static const struct alias score_p[] = {
        {"blocks per grid", REEF_ATTRIBUTE_GRID_X},
        {"threads per block", REEF_ATTRIBUTE_BLOCK_X},
        {"registers per thread", REEF_ATTRIBUTE_REGISTERS},
        {"static shared memory", REEF_ATTRIBUTE_STATIC_SHARED},
        {"dynamic shared memory", REEF_ATTRIBUTE_DYNAMIC_SHARED},
        {0},
    };
    GArray *pairs = reef_id_pairs_new();
    REEF_EACH_DEFINED (parameter, import->definitions, parameter)
        reef_id_pairs_add(pairs, parameter->id,
                          find_alias(score_p, reef_otf2_text(import->definitions, parameter->name)));
    import->plain->ids[OTF2_MAPPING_PARAMETER] = reef_id_table_of(pairs);
}

void reef_import_names(struct reef_import *import)
{
    import_strings(import);
    import_regions(import);
    import_attributes(import);
    import_parameters(import);
}
