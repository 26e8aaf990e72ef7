/* Definitions of where the program ran: clock, paradigms, system tree and locations. */
#include "read_definitions.h"
#include "report.h"

static OTF2_CallbackCode on_clock(void *reading, uint64_t ticks_per_second, uint64_t offset, uint64_t length,
                                  G_GNUC_UNUSED uint64_t wall_time)
{
    begin_definition(reading, "ClockProperties", CLOCK_SECTION);
    if (ticks_per_second == 0)
        report("clock-properties", "the clock has no ticks in a second");
    archive_clock = (struct clock){archive_clock.definitions + 1, offset, length};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_paradigm(void *reading, OTF2_Paradigm id, OTF2_StringRef name,
                                     OTF2_ParadigmClass class)
{
    begin_definition(reading, "Paradigm", PARADIGM_SECTION);
    struct paradigm *paradigm = define(PARADIGM, id, sizeof *paradigm);
    *paradigm = (struct paradigm){.name = resolve_string(name), .class = class};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_paradigm_property(void *reading, OTF2_Paradigm id, OTF2_ParadigmProperty property,
                                              OTF2_Type type, OTF2_AttributeValue value)
{
    begin_definition(reading, "ParadigmProperty", PARADIGM_SECTION);
    resolve_value(type, value);
    struct paradigm *paradigm = resolve(PARADIGM, id);
    if (!paradigm)
        return OTF2_CALLBACK_SUCCESS;
    const char *text = type == OTF2_TYPE_STRING ? find_definition(STRING, value.stringRef) : NULL;
    if (property == OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE)
        paradigm->comm_template = text;
    else if (property == OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE)
        paradigm->window_template = text;
    else if (property == OTF2_PARADIGM_PROPERTY_RMA_ONLY)
        paradigm->rma_only = type == OTF2_TYPE_UINT8 && value.uint8 == OTF2_TRUE;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_tree_node(void *reading, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                      OTF2_StringRef class, OTF2_SystemTreeNodeRef parent_id)
{
    begin_definition(reading, "SystemTreeNode", SYSTEM_TREE_SECTION);
    const struct tree_node *parent = resolve_optional(TREE_NODE, parent_id);
    struct tree_node *node = define(TREE_NODE, id, sizeof *node);
    *node =
        (struct tree_node){.name = resolve_string(name), .class = resolve_string(class), .parent = parent};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_tree_node_domain(void *reading, OTF2_SystemTreeNodeRef id,
                                             OTF2_SystemTreeDomain domain)
{
    begin_definition(reading, "SystemTreeNodeDomain", SYSTEM_TREE_SECTION);
    struct tree_node *node = resolve(TREE_NODE, id);
    if (node && domain < 64)
        node->domains |= UINT64_C(1) << domain;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_tree_node_property(void *reading, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                               OTF2_Type type, OTF2_AttributeValue value)
{
    begin_definition(reading, "SystemTreeNodeProperty", SYSTEM_TREE_SECTION);
    return resolve_property(TREE_NODE, id, name, type, value);
}

static OTF2_CallbackCode on_location_group(void *reading, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                           OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator_id)
{
    begin_definition(reading, "LocationGroup", LOCATION_GROUP_SECTION);
    struct location_group *creator = resolve_optional(LOCATION_GROUP, creator_id);
    struct location_group *group = define(LOCATION_GROUP, id, sizeof *group);
    *group = (struct location_group){id,    resolve_string(name), type,   resolve(TREE_NODE, node),
                                     group, g_ptr_array_new(),    NO_RANK};
    if (type != OTF2_LOCATION_GROUP_TYPE_ACCELERATOR)
        return OTF2_CALLBACK_SUCCESS;
    if (creator && creator->type == OTF2_LOCATION_GROUP_TYPE_PROCESS)
        group->process = creator;
    else
        report("accelerator-creator", "no process created \"%s\"", group->name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_group_property(void *reading, OTF2_LocationGroupRef id,
                                                    OTF2_StringRef name, OTF2_Type type,
                                                    OTF2_AttributeValue value)
{
    begin_definition(reading, "LocationGroupProperty", ANY_SECTION);
    return resolve_property(LOCATION_GROUP, id, name, type, value);
}

static OTF2_CallbackCode on_location(void *reading, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef group)
{
    begin_definition(reading, "Location", LOCATION_SECTION);
    struct location *location = define(LOCATION, id, sizeof *location);
    *location = (struct location){id, resolve_string(name), type, events, resolve(LOCATION_GROUP, group)};
    if (location->group)
        g_ptr_array_add(location->group->process->locations, location);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_property(void *reading, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value)
{
    begin_definition(reading, "LocationProperty", LOCATION_PROPERTY_SECTION);
    return resolve_property(LOCATION, id, name, type, value);
}

void set_system_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetParadigmCallback(callbacks, on_paradigm);
    OTF2_GlobalDefReaderCallbacks_SetParadigmPropertyCallback(callbacks, on_paradigm_property);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_tree_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(callbacks, on_tree_node_domain);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(callbacks, on_tree_node_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_location_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, on_location_group_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_location_property);
}
