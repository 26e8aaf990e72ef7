#include "read_definitions.h"

#include "report.h"

#include <inttypes.h>

struct reading {
    bool checks_order;
    enum section section;
    const char *previous_record;
};

void begin_definition(void *reading, const char *record, enum section section)
{
    struct reading *state = reading;
    report_at_definition(record);
    if (section == ANY_SECTION)
        return;
    if (state->checks_order && section < state->section)
        report("definition-order", "belongs before %s", state->previous_record);
    state->section = section;
    state->previous_record = record;
}

OTF2_CallbackCode resolve_property(enum kind kind, uint64_t owner, OTF2_StringRef name, OTF2_Type type,
                                   OTF2_AttributeValue value)
{
    resolve(kind, owner);
    resolve_string(name);
    resolve_value(type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static void check_totals(const struct archive *archive, uint64_t records)
{
    uint64_t declared_records = 0;
    uint64_t declared_locations = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(archive->reader, &declared_records);
    OTF2_Reader_GetNumberOfLocations(archive->reader, &declared_locations);
    guint locations = all_definitions(LOCATION)->len;
    if (records != declared_records || locations != declared_locations)
        report("anchor-totals",
               "the anchor announces %" PRIu64 " definitions and %" PRIu64
               " locations, but there are %" PRIu64 " and %u",
               declared_records, declared_locations, records, locations);
    if (archive_clock.definitions != 1)
        report("clock-properties", "there are %u ClockProperties, not one", archive_clock.definitions);
}

void read_definitions(const struct archive *archive)
{
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(archive->reader);
    archive_must_read(archive, reader != NULL, "the global definitions");

    struct reading reading = {.checks_order = archive->exact};
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    set_system_definition_callbacks(callbacks);
    set_communicator_definition_callbacks(callbacks);
    set_code_definition_callbacks(callbacks);
    set_data_definition_callbacks(callbacks);
    OTF2_Reader_RegisterGlobalDefCallbacks(archive->reader, reader, callbacks, &reading);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);

    uint64_t records = 0;
    OTF2_ErrorCode status = OTF2_Reader_ReadAllGlobalDefinitions(archive->reader, reader, &records);
    archive_must_read(archive, status == OTF2_SUCCESS, "the global definitions");
    OTF2_Reader_CloseGlobalDefReader(archive->reader, reader);

    report_at_archive();
    check_totals(archive, records);
}
