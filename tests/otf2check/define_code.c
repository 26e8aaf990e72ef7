/* Definitions of what ran: strings, regions, call paths and calling contexts. */
#include "read_definitions.h"

#include <string.h>

static OTF2_CallbackCode on_string(void *reading, OTF2_StringRef id, const char *text)
{
    begin_definition(reading, "String", STRING_SECTION);
    size_t size = strlen(text) + 1;
    memcpy(define(STRING, id, size), text, size);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *reading, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   G_GNUC_UNUSED OTF2_RegionFlag flags, OTF2_StringRef file,
                                   G_GNUC_UNUSED uint32_t first_line, G_GNUC_UNUSED uint32_t last_line)
{
    begin_definition(reading, "Region", REGION_SECTION);
    resolve_optional_string(canonical_name);
    resolve_optional_string(description);
    struct region *region = define(REGION, id, sizeof *region);
    *region = (struct region){.name = resolve_string(name),
                              .file = resolve_optional_string(file),
                              .role = role,
                              .paradigm = paradigm};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_callsite(void *reading, OTF2_CallsiteRef id, OTF2_StringRef file,
                                     G_GNUC_UNUSED uint32_t line, OTF2_RegionRef entered, OTF2_RegionRef left)
{
    begin_definition(reading, "Callsite", ANY_SECTION);
    resolve_optional_string(file);
    resolve_optional(REGION, entered);
    resolve_optional(REGION, left);
    define(CALLSITE, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_callpath(void *reading, OTF2_CallpathRef id, OTF2_CallpathRef parent,
                                     OTF2_RegionRef region)
{
    begin_definition(reading, "Callpath", ANY_SECTION);
    resolve_optional(CALLPATH, parent);
    resolve(REGION, region);
    define(CALLPATH, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_callpath_parameter(void *reading, OTF2_CallpathRef callpath,
                                               OTF2_ParameterRef parameter, OTF2_Type type,
                                               OTF2_AttributeValue value)
{
    begin_definition(reading, "CallpathParameter", ANY_SECTION);
    resolve(CALLPATH, callpath);
    resolve(PARAMETER, parameter);
    resolve_value(type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_source_location(void *reading, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                            G_GNUC_UNUSED uint32_t line)
{
    begin_definition(reading, "SourceCodeLocation", SOURCE_LOCATION_SECTION);
    resolve_string(file);
    define(SOURCE_LOCATION, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_calling_context(void *reading, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                            OTF2_SourceCodeLocationRef source, OTF2_CallingContextRef parent)
{
    begin_definition(reading, "CallingContext", CALLING_CONTEXT_SECTION);
    resolve_optional(SOURCE_LOCATION, source);
    resolve_optional(CALLING_CONTEXT, parent);
    struct calling_context *context = define(CALLING_CONTEXT, id, sizeof *context);
    context->region = resolve(REGION, region);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_calling_context_property(void *reading, OTF2_CallingContextRef id,
                                                     OTF2_StringRef name, OTF2_Type type,
                                                     OTF2_AttributeValue value)
{
    begin_definition(reading, "CallingContextProperty", CALLING_CONTEXT_SECTION);
    return resolve_property(CALLING_CONTEXT, id, name, type, value);
}

static OTF2_CallbackCode on_interrupt_generator(void *reading, OTF2_InterruptGeneratorRef id,
                                                OTF2_StringRef name,
                                                G_GNUC_UNUSED OTF2_InterruptGeneratorMode mode,
                                                G_GNUC_UNUSED OTF2_Base base, G_GNUC_UNUSED int64_t exponent,
                                                G_GNUC_UNUSED uint64_t period)
{
    begin_definition(reading, "InterruptGenerator", INTERRUPT_GENERATOR_SECTION);
    resolve_string(name);
    define(INTERRUPT_GENERATOR, id, 0);
    return OTF2_CALLBACK_SUCCESS;
}

void set_code_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetCallsiteCallback(callbacks, on_callsite);
    OTF2_GlobalDefReaderCallbacks_SetCallpathCallback(callbacks, on_callpath);
    OTF2_GlobalDefReaderCallbacks_SetCallpathParameterCallback(callbacks, on_callpath_parameter);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(callbacks, on_source_location);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_calling_context);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextPropertyCallback(callbacks, on_calling_context_property);
    OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(callbacks, on_interrupt_generator);
}
