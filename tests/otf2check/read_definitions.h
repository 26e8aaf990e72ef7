/* Reads the global definitions and checks each as it arrives. */
#pragma once

#include "archive.h"
#include "definitions.h"

void read_definitions(const struct archive *archive);

/* The rest is for the files that hold the callbacks. */

/* Score-P's order of global definitions. */
enum section {
    CLOCK_SECTION,
    STRING_SECTION,
    PARADIGM_SECTION,
    IO_PARADIGM_SECTION,
    SYSTEM_TREE_SECTION,
    LOCATION_GROUP_SECTION,
    LOCATION_SECTION,
    LOCATION_PROPERTY_SECTION,
    REGION_SECTION,
    GROUP_SECTION,
    COMM_SECTION,
    WINDOW_SECTION,
    METRIC_SECTION,
    PARAMETER_SECTION,
    ATTRIBUTE_SECTION,
    SOURCE_LOCATION_SECTION,
    CALLING_CONTEXT_SECTION,
    INTERRUPT_GENERATOR_SECTION,
    TOPOLOGY_SECTION,
    IO_FILE_SECTION,
    IO_HANDLE_SECTION,
    ANY_SECTION
};

/* Every callback starts with this; `reading` is its user data. */
void begin_definition(void *reading, const char *record, enum section section);
/* Checks the references in a property of the definition `owner`. */
OTF2_CallbackCode resolve_property(enum kind kind, uint64_t owner, OTF2_StringRef name, OTF2_Type type,
                                   OTF2_AttributeValue value);

void set_system_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);
void set_communicator_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);
void set_code_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);
void set_data_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);
