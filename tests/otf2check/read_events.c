#include "read_events.h"

#include "report.h"

#include <inttypes.h>

struct reading {
    const struct archive *archive;
    OTF2_EvtReaderCallbacks *callbacks;
    struct counts *counts;
};

/* Reading them makes libotf2 apply the location's id mappings and clock offsets to its events. */
static void read_local_definitions(const struct archive *archive, OTF2_LocationRef location)
{
    if (!archive_has_file(archive, location, "def")) {
        if (archive->exact)
            report("local-definitions", "location %" PRIu64 " has no .def file", location);
        return;
    }
    g_autofree char *what = g_strdup_printf("the definitions of location %" PRIu64, location);
    OTF2_DefReader *reader = OTF2_Reader_GetDefReader(archive->reader, location);
    uint64_t records = 0;
    archive_must_read(archive,
                      reader && OTF2_Reader_ReadAllLocalDefinitions(archive->reader, reader, &records) ==
                                    OTF2_SUCCESS,
                      what);
    OTF2_Reader_CloseDefReader(archive->reader, reader);
}

static uint64_t walk_events(const struct reading *reading, struct walk *walk)
{
    const struct archive *archive = reading->archive;
    g_autofree char *what = g_strdup_printf("the events of location %" PRIu64, walk->location->id);
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(archive->reader, walk->location->id);
    archive_must_read(archive, reader != NULL, what);
    OTF2_Reader_RegisterEvtCallbacks(archive->reader, reader, reading->callbacks, walk);
    /* libotf2 can go round in circles on a cut file, so stop soon after the declared end. */
    uint64_t limit = walk->location->declared_events + 1;
    uint64_t events = 0;
    archive_must_read(
        archive, OTF2_Reader_ReadLocalEvents(archive->reader, reader, limit, &events) == OTF2_SUCCESS, what);
    OTF2_Reader_CloseEvtReader(archive->reader, reader);
    return events;
}

static void check_nothing_is_open(const struct walk *walk)
{
    uint64_t id = walk->location->id;
    const struct frame *frame = innermost_frame(walk);
    if (frame->region)
        report("region-balance", "location %" PRIu64 " ends with %u open regions, innermost \"%s\"", id,
               walk->frames->len - 1, frame->region->name);
    if (frame->in_mpi_collective || frame->in_rma_collective)
        report("collective-pairing", "location %" PRIu64 " ends inside a collective", id);
    if (walk->in_copy)
        report("rma-completion", "location %" PRIu64 " ends inside a copy", id);
    if (walk->in_thread)
        report("thread-pairing", "location %" PRIu64 " ends without ThreadEnd", id);
}

static void read_location(const struct reading *reading, struct process_walk *process,
                          const struct location *location)
{
    report_at_archive();
    read_local_definitions(reading->archive, location->id);
    if (!archive_has_file(reading->archive, location->id, "evt")) {
        report("event-file", "location %" PRIu64 " has no .evt file", location->id);
        return;
    }

    g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(struct frame));
    g_array_set_size(frames, 1);
    struct walk walk = {.exact = reading->archive->exact,
                        .counts = reading->counts,
                        .process = process,
                        .location = location,
                        .frames = frames};
    uint64_t events = walk_events(reading, &walk);
    reading->counts->events += shows_samples(location) ? 0 : events;
    reading->counts->sample_locations += shows_samples(location);

    report_at_archive();
    if (events > location->declared_events) {
        report("event-count", "location %" PRIu64 " has more than the %" PRIu64 " events it declares",
               location->id, location->declared_events);
        return;
    }
    if (events < location->declared_events)
        report("event-count", "location %" PRIu64 " declares %" PRIu64 " events and has %" PRIu64,
               location->id, location->declared_events, events);
    check_nothing_is_open(&walk);
}

static void check_program(const struct process_walk *process, bool is_required)
{
    const char *name = process->group->name;
    if (process->program_begins == 0 && process->program_ends == 0) {
        if (is_required && process->has_events)
            report("program-required", "\"%s\" has events but no ProgramBegin", name);
    } else if (process->program_begins != 1 || process->program_ends != 1) {
        report("program-pairing", "\"%s\" has %u ProgramBegin and %u ProgramEnd", name,
               process->program_begins, process->program_ends);
    } else if (process->first_time < process->program_begin_time ||
               process->last_time > process->program_end_time) {
        report("program-span", "\"%s\" has events before its ProgramBegin or after its ProgramEnd", name);
    }
}

static void read_process(const struct reading *reading, const struct location_group *group)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    struct process_walk process = {.group = group, .steps = steps, .first_time = UINT64_MAX};
    for (guint i = 0; i < group->locations->len; i++)
        read_location(reading, &process, group->locations->pdata[i]);
    report_at_archive();
    check_program(&process, reading->archive->exact);
    reading->counts->pending_requests += replay_steps(steps);
}

void read_events(const struct archive *archive, struct counts *counts)
{
    const GPtrArray *locations = all_definitions(LOCATION);
    for (guint i = 0; i < locations->len; i++)
        OTF2_Reader_SelectLocation(archive->reader, ((const struct location *)locations->pdata[i])->id);
    archive_must_read(archive,
                      OTF2_Reader_OpenDefFiles(archive->reader) == OTF2_SUCCESS &&
                          OTF2_Reader_OpenEvtFiles(archive->reader) == OTF2_SUCCESS,
                      "the locations' files");

    struct reading reading = {archive, OTF2_EvtReaderCallbacks_New(), counts};
    set_region_event_callbacks(reading.callbacks);
    set_mpi_event_callbacks(reading.callbacks);
    set_rma_event_callbacks(reading.callbacks);
    set_thread_event_callbacks(reading.callbacks);
    set_io_event_callbacks(reading.callbacks);
    set_value_event_callbacks(reading.callbacks);

    const GPtrArray *groups = all_definitions(LOCATION_GROUP);
    for (guint i = 0; i < groups->len; i++)
        read_process(&reading, groups->pdata[i]);

    OTF2_EvtReaderCallbacks_Delete(reading.callbacks);
    OTF2_Reader_CloseDefFiles(archive->reader);
    OTF2_Reader_CloseEvtFiles(archive->reader);
}
