#include "definitions.h"

#include "report.h"

#include <inttypes.h>
#include <string.h>

struct clock archive_clock;

static const char *const kind_names[KIND_COUNT] = {
    [STRING] = "string",
    [PARADIGM] = "paradigm",
    [IO_PARADIGM] = "I/O paradigm",
    [TREE_NODE] = "system tree node",
    [LOCATION_GROUP] = "location group",
    [LOCATION] = "location",
    [REGION] = "region",
    [GROUP] = "group",
    [COMM] = "communicator",
    [WINDOW] = "window",
    [METRIC_MEMBER] = "metric member",
    [METRIC] = "metric",
    [PARAMETER] = "parameter",
    [ATTRIBUTE] = "attribute",
    [SOURCE_LOCATION] = "source code location",
    [CALLING_CONTEXT] = "calling context",
    [INTERRUPT_GENERATOR] = "interrupt generator",
    [CART_DIMENSION] = "Cartesian dimension",
    [CART_TOPOLOGY] = "Cartesian topology",
    [IO_FILE] = "I/O file",
    [IO_HANDLE] = "I/O handle",
    [CALLSITE] = "call site",
    [CALLPATH] = "call path",
};

struct table {
    GPtrArray *in_order;
    GHashTable *by_id;
};

static struct table *table_of(enum kind kind)
{
    G_STATIC_ASSERT(sizeof(gsize) == sizeof(uint64_t)); /* ids serve as pointer keys */
    static struct table tables[KIND_COUNT];
    if (!tables[kind].in_order)
        tables[kind] = (struct table){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    return &tables[kind];
}

void *define(enum kind kind, uint64_t id, size_t size)
{
    struct table *table = table_of(kind);
    bool counts_from_zero = kind != LOCATION && kind != PARADIGM;
    if (find_definition(kind, id))
        report("defined-twice", "%s %" PRIu64 " exists already", kind_names[kind], id);
    else if (counts_from_zero && id != table->in_order->len)
        report("id-gap", "%s %" PRIu64 " comes where %u is due", kind_names[kind], id, table->in_order->len);

    void *definition = g_malloc0(MAX(size, 1));
    g_ptr_array_add(table->in_order, definition);
    g_hash_table_insert(table->by_id, GSIZE_TO_POINTER(id), definition);
    return definition;
}

const GPtrArray *all_definitions(enum kind kind)
{
    return table_of(kind)->in_order;
}

void *find_definition(enum kind kind, uint64_t id)
{
    return g_hash_table_lookup(table_of(kind)->by_id, GSIZE_TO_POINTER(id));
}

void *resolve(enum kind kind, uint64_t id)
{
    void *definition = find_definition(kind, id);
    if (!definition)
        report("undefined-reference", "%s %" PRIu64 " is not defined before this use", kind_names[kind], id);
    return definition;
}

void *resolve_optional(enum kind kind, uint64_t id)
{
    uint64_t undefined = kind == LOCATION ? OTF2_UNDEFINED_LOCATION : OTF2_UNDEFINED_UINT32;
    return id == undefined ? NULL : resolve(kind, id);
}

const char *resolve_string(OTF2_StringRef id)
{
    const char *text = resolve(STRING, id);
    return text ? text : "";
}

const char *resolve_optional_string(OTF2_StringRef id)
{
    return id == OTF2_UNDEFINED_STRING ? "" : resolve_string(id);
}

void resolve_value(OTF2_Type type, OTF2_AttributeValue value)
{
    static const struct {
        OTF2_Type type;
        enum kind kind;
    } references[] = {
        {OTF2_TYPE_STRING, STRING},
        {OTF2_TYPE_ATTRIBUTE, ATTRIBUTE},
        {OTF2_TYPE_LOCATION, LOCATION},
        {OTF2_TYPE_REGION, REGION},
        {OTF2_TYPE_GROUP, GROUP},
        {OTF2_TYPE_METRIC, METRIC},
        {OTF2_TYPE_COMM, COMM},
        {OTF2_TYPE_PARAMETER, PARAMETER},
        {OTF2_TYPE_RMA_WIN, WINDOW},
        {OTF2_TYPE_SOURCE_CODE_LOCATION, SOURCE_LOCATION},
        {OTF2_TYPE_CALLING_CONTEXT, CALLING_CONTEXT},
        {OTF2_TYPE_INTERRUPT_GENERATOR, INTERRUPT_GENERATOR},
        {OTF2_TYPE_IO_FILE, IO_FILE},
        {OTF2_TYPE_IO_HANDLE, IO_HANDLE},
        {OTF2_TYPE_LOCATION_GROUP, LOCATION_GROUP},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++)
        if (references[i].type == type)
            resolve_optional(references[i].kind,
                             type == OTF2_TYPE_LOCATION ? value.locationRef : value.uint32);
}

bool is_kernel(const struct region *region)
{
    return region->paradigm == OTF2_PARADIGM_CUDA && strcmp(region->file, "CUDA_KERNEL") == 0;
}
