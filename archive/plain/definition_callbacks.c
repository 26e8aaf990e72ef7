#include "archive/plain/definition_callbacks.h"

#define KEEP(kind, ...) \
    keep(((struct reef_otf2_definitions *)data)->kind##s.all, &(struct reef_otf2_##kind){__VA_ARGS__})

static OTF2_CallbackCode keep(GArray *list, const void *definition)
{
    g_array_append_vals(list, definition, 1);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode keep_property(struct reef_otf2_definitions *definitions,
                                       struct reef_otf2_property property, OTF2_AttributeValue value)
{
    if (property.type != OTF2_TYPE_STRING && property.type != OTF2_TYPE_UINT64)
        return OTF2_CALLBACK_SUCCESS;
    property.value = property.type == OTF2_TYPE_STRING ? value.stringRef : value.uint64;
    return keep(definitions->properties, &property);
}

static const void *copy(struct reef_otf2_definitions *definitions, const void *bytes, size_t size)
{
    void *kept = size > 0 ? memcpy(g_malloc(size), bytes, size) : NULL;
    g_ptr_array_add(definitions->memory, kept);
    return kept;
}

static OTF2_CallbackCode on_clock_properties(void *data, uint64_t ticks_per_second, uint64_t first_ticks,
                                             uint64_t length, uint64_t first_ns)
{
    (void)length;
    struct reef_otf2_definitions *definitions = data;
    definitions->ticks_per_second = ticks_per_second;
    definitions->first_ticks = first_ticks;
    definitions->first_ns = first_ns;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    return KEEP(string, id, copy(data, text, strlen(text) + 1));
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    (void)description;
    return KEEP(attribute, id, name, type);
}

static OTF2_CallbackCode on_parameter(void *data, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    (void)type;
    return KEEP(parameter, id, name);
}

static OTF2_CallbackCode on_system_tree_node(void *data, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                             OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    return KEEP(tree_node, id, name, class_name, parent);
}

static OTF2_CallbackCode on_system_tree_node_domain(void *data, OTF2_SystemTreeNodeRef node,
                                                    OTF2_SystemTreeDomain domain)
{
    return KEEP(tree_domain, node, domain);
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                           OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    return KEEP(location_group, id, name, type, node, creator);
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef group)
{
    return KEEP(location, id, name, type, events, group);
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef symbol,
                                   OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    (void)flags;
    (void)last_line;
    return KEEP(region, id, name, symbol, description, role, paradigm, file, first_line);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members)
{
    return KEEP(group, id, name, type, paradigm, flags, count, copy(data, members, count * sizeof *members));
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                 OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    return KEEP(comm, id, name, group, REEF_NONE, parent);
}

static OTF2_CallbackCode on_inter_comm(void *data, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                       OTF2_GroupRef remote, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    return KEEP(comm, id, name, group, remote, parent);
}

static OTF2_CallbackCode on_rma_win(void *data, OTF2_RmaWinRef id, OTF2_StringRef name, OTF2_CommRef comm,
                                    OTF2_RmaWinFlag flags)
{
    (void)name;
    (void)flags;
    return KEEP(window, id, comm);
}

static OTF2_CallbackCode on_metric_member(void *data, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, OTF2_MetricType type,
                                          OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                          int64_t exponent, OTF2_StringRef unit)
{
    (void)type;
    (void)value_type;
    return KEEP(metric_member, id, name, description, mode, base, exponent, unit);
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder)
{
    (void)occurrence;
    (void)recorder;
    return KEEP(metric_class, id, count, copy(data, members, count * sizeof *members));
}

static OTF2_CallbackCode on_metric_instance(void *data, OTF2_MetricRef id, OTF2_MetricRef class_id,
                                            OTF2_LocationRef recorder, OTF2_MetricScope scope_kind,
                                            uint64_t scope)
{
    return KEEP(metric_instance, id, class_id, recorder, scope_kind, scope);
}

static OTF2_CallbackCode on_source_code_location(void *data, OTF2_SourceCodeLocationRef id,
                                                 OTF2_StringRef file, uint32_t line)
{
    return KEEP(source_line, id, file, line);
}

static OTF2_CallbackCode on_calling_context(void *data, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                            OTF2_SourceCodeLocationRef source_line,
                                            OTF2_CallingContextRef parent)
{
    return KEEP(context, id, region, source_line, parent);
}

static OTF2_CallbackCode on_interrupt_generator(void *data, OTF2_InterruptGeneratorRef id,
                                                OTF2_StringRef name, OTF2_InterruptGeneratorMode mode,
                                                OTF2_Base base, int64_t exponent, uint64_t period)
{
    (void)name;
    return KEEP(interrupt, id, mode, base, exponent, period);
}

static OTF2_CallbackCode on_io_regular_file(void *data, OTF2_IoFileRef id, OTF2_StringRef name,
                                            OTF2_SystemTreeNodeRef scope)
{
    (void)scope;
    return KEEP(file, id, name);
}

static OTF2_CallbackCode on_io_handle(void *data, OTF2_IoHandleRef id, OTF2_StringRef name,
                                      OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                      OTF2_IoHandleFlag flags, OTF2_CommRef comm, OTF2_IoHandleRef parent)
{
    (void)paradigm;
    (void)flags;
    return KEEP(handle, id, name, file, comm, parent);
}

static OTF2_CallbackCode on_system_tree_node_property(void *data, OTF2_SystemTreeNodeRef id,
                                                      OTF2_StringRef name, OTF2_Type type,
                                                      OTF2_AttributeValue value)
{
    return keep_property(data, (struct reef_otf2_property){REEF_OF_TREE_NODE, id, name, type, 0}, value);
}

static OTF2_CallbackCode on_location_group_property(void *data, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                                    OTF2_Type type, OTF2_AttributeValue value)
{
    return keep_property(data, (struct reef_otf2_property){REEF_OF_GROUP, id, name, type, 0}, value);
}

static OTF2_CallbackCode on_location_property(void *data, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value)
{
    return keep_property(data, (struct reef_otf2_property){REEF_OF_LOCATION, id, name, type, 0}, value);
}

static OTF2_CallbackCode on_calling_context_property(void *data, OTF2_CallingContextRef id,
                                                     OTF2_StringRef name, OTF2_Type type,
                                                     OTF2_AttributeValue value)
{
    return keep_property(data, (struct reef_otf2_property){REEF_OF_CONTEXT, id, name, type, 0}, value);
}

OTF2_ErrorCode reef_otf2_collect_definitions(OTF2_Reader *reader, struct reef_otf2_definitions *definitions)
{
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
    if (!file)
        return OTF2_ERROR_FILE_INTERACTION;
    OTF2_GlobalDefReaderCallbacks *all = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(all, on_clock_properties);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(all, on_string);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(all, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(all, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(all, on_system_tree_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(all, on_system_tree_node_domain);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, on_location_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(all, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(all, on_comm);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(all, on_inter_comm);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(all, on_rma_win);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(all, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(all, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(all, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(all, on_source_code_location);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(all, on_calling_context);
    OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(all, on_interrupt_generator);
    OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(all, on_io_regular_file);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(all, on_io_handle);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(all, on_system_tree_node_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(all, on_location_group_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(all, on_location_property);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextPropertyCallback(all, on_calling_context_property);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, all, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(all);
    return OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &(uint64_t){0});
}
