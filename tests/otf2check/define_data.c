/* Definitions of the data that events carry or touch: attributes, parameters, metrics and files. */
#include "read_definitions.h"

static void define_typed_name(enum kind kind, uint32_t id, OTF2_StringRef name, OTF2_Type type)
{
    struct typed_name *definition = define(kind, id, sizeof *definition);
    *definition = (struct typed_name){resolve_string(name), type};
}

static OTF2_CallbackCode on_attribute(void *reading, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    begin_definition(reading, "Attribute", ATTRIBUTE_SECTION);
    resolve_optional_string(description);
    define_typed_name(ATTRIBUTE, id, name, type);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_parameter(void *reading, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    static const OTF2_Type value_types[] = {[OTF2_PARAMETER_TYPE_STRING] = OTF2_TYPE_STRING,
                                            [OTF2_PARAMETER_TYPE_INT64] = OTF2_TYPE_INT64,
                                            [OTF2_PARAMETER_TYPE_UINT64] = OTF2_TYPE_UINT64};
    begin_definition(reading, "Parameter", PARAMETER_SECTION);
    define_typed_name(PARAMETER, id, name,
                      type < G_N_ELEMENTS(value_types) ? value_types[type] : OTF2_TYPE_NONE);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_member(void *reading, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, G_GNUC_UNUSED OTF2_MetricType source,
                                          G_GNUC_UNUSED OTF2_MetricMode mode, OTF2_Type type,
                                          G_GNUC_UNUSED OTF2_Base base, G_GNUC_UNUSED int64_t exponent,
                                          OTF2_StringRef unit)
{
    begin_definition(reading, "MetricMember", METRIC_SECTION);
    resolve_optional_string(description);
    resolve_optional_string(unit);
    define_typed_name(METRIC_MEMBER, id, name, type);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_class(void *reading, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         G_GNUC_UNUSED OTF2_MetricOccurrence occurrence,
                                         G_GNUC_UNUSED OTF2_RecorderKind recorder)
{
    begin_definition(reading, "MetricClass", METRIC_SECTION);
    struct metric *metric = define(METRIC, id, sizeof *metric);
    metric->member_count = count;
    for (unsigned i = 0; i < count; i++) {
        const struct typed_name *member = resolve(METRIC_MEMBER, members[i]);
        metric->member_types[i] = member ? member->type : OTF2_TYPE_NONE;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_instance(void *reading, OTF2_MetricRef id, OTF2_MetricRef class_id,
                                            OTF2_LocationRef recorder, OTF2_MetricScope scope_type,
                                            uint64_t scope)
{
    static const enum kind scope_kinds[] = {[OTF2_SCOPE_LOCATION] = LOCATION,
                                            [OTF2_SCOPE_LOCATION_GROUP] = LOCATION_GROUP,
                                            [OTF2_SCOPE_SYSTEM_TREE_NODE] = TREE_NODE,
                                            [OTF2_SCOPE_GROUP] = GROUP};
    begin_definition(reading, "MetricInstance", METRIC_SECTION);
    resolve(LOCATION, recorder);
    if (scope_type < G_N_ELEMENTS(scope_kinds))
        resolve(scope_kinds[scope_type], scope);
    const struct metric *class = resolve(METRIC, class_id);
    struct metric *instance = define(METRIC, id, sizeof *instance);
    if (class)
        *instance = *class;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_recorder(void *reading, OTF2_MetricRef metric, OTF2_LocationRef recorder)
{
    begin_definition(reading, "MetricClassRecorder", METRIC_SECTION);
    resolve(METRIC, metric);
    resolve(LOCATION, recorder);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_paradigm(void *reading, OTF2_IoParadigmRef id, OTF2_StringRef identification,
                                        OTF2_StringRef name, G_GNUC_UNUSED OTF2_IoParadigmClass class,
                                        G_GNUC_UNUSED OTF2_IoParadigmFlag flags, uint8_t count,
                                        G_GNUC_UNUSED const OTF2_IoParadigmProperty *properties,
                                        const OTF2_Type *types, const OTF2_AttributeValue *values)
{
    begin_definition(reading, "IoParadigm", IO_PARADIGM_SECTION);
    resolve_string(identification);
    resolve_string(name);
    for (unsigned i = 0; i < count; i++)
        resolve_value(types[i], values[i]);
    define(IO_PARADIGM, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_file(void *reading, OTF2_IoFileRef id, OTF2_StringRef name,
                                    OTF2_SystemTreeNodeRef scope)
{
    begin_definition(reading, "IoFile", IO_FILE_SECTION);
    resolve_string(name);
    resolve_optional(TREE_NODE, scope);
    define(IO_FILE, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_file_property(void *reading, OTF2_IoFileRef id, OTF2_StringRef name,
                                             OTF2_Type type, OTF2_AttributeValue value)
{
    begin_definition(reading, "IoFileProperty", IO_FILE_SECTION);
    return resolve_property(IO_FILE, id, name, type, value);
}

static OTF2_CallbackCode on_io_handle(void *reading, OTF2_IoHandleRef id, OTF2_StringRef name,
                                      OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                      OTF2_IoHandleFlag flags, OTF2_CommRef comm, OTF2_IoHandleRef parent)
{
    begin_definition(reading, "IoHandle", IO_HANDLE_SECTION);
    resolve_string(name);
    resolve_optional(IO_FILE, file);
    resolve(IO_PARADIGM, paradigm);
    resolve_optional(COMM, comm);
    resolve_optional(IO_HANDLE, parent);
    struct io_handle *handle = define(IO_HANDLE, id, sizeof *handle);
    handle->is_precreated = flags & OTF2_IO_HANDLE_FLAG_PRE_CREATED;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_precreated_state(void *reading, OTF2_IoHandleRef id,
                                             G_GNUC_UNUSED OTF2_IoAccessMode mode,
                                             G_GNUC_UNUSED OTF2_IoStatusFlag flags)
{
    begin_definition(reading, "IoPreCreatedHandleState", IO_HANDLE_SECTION);
    struct io_handle *handle = resolve(IO_HANDLE, id);
    if (handle)
        handle->has_precreated_state = true;
    return OTF2_CALLBACK_SUCCESS;
}

void set_data_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassRecorderCallback(callbacks, on_metric_recorder);
    OTF2_GlobalDefReaderCallbacks_SetIoParadigmCallback(callbacks, on_io_paradigm);
    OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetIoDirectoryCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetIoFilePropertyCallback(callbacks, on_io_file_property);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, on_io_handle);
    OTF2_GlobalDefReaderCallbacks_SetIoPreCreatedHandleStateCallback(callbacks, on_precreated_state);
}
