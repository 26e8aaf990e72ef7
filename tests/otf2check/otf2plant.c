/* Writes a sound archive, or one with a single named flaw, to show that each rule of otf2check can fail. */
#include "plant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *wanted_variant;
static bool is_variant_known;

bool planted(const char *variant)
{
    bool is_wanted = strcmp(variant, wanted_variant) == 0;
    is_variant_known |= is_wanted;
    return is_wanted;
}

/* Spares a check after every write. */
static OTF2_ErrorCode exit_on_error(G_GNUC_UNUSED void *user, G_GNUC_UNUSED const char *file,
                                    G_GNUC_UNUSED uint64_t line, const char *function, OTF2_ErrorCode code,
                                    G_GNUC_UNUSED const char *format, G_GNUC_UNUSED va_list arguments)
{
    fprintf(stderr, "otf2plant: %s: %s\n", function, OTF2_Error_GetDescription(code));
    _Exit(EXIT_FAILURE);
}

static OTF2_FlushType always_flush(G_GNUC_UNUSED void *user, G_GNUC_UNUSED OTF2_FileType type,
                                   G_GNUC_UNUSED OTF2_LocationRef location, G_GNUC_UNUSED void *writer,
                                   G_GNUC_UNUSED bool is_final)
{
    return OTF2_FLUSH;
}

static void write_anchor_properties(OTF2_Archive *archive)
{
    OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE", true, false);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", true, false);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", true, false);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_LOCK_EVENT_COMPLETE", true, false);
    if (!planted("anchor-property"))
        OTF2_Archive_SetBoolProperty(archive, "OTF2::PTHREAD_LOCATION_REUSED", false, false);
}

static void write_location(OTF2_Archive *archive, struct job *job, uint32_t process,
                           enum location_index index)
{
    OTF2_LocationRef id = location_id(process, index);
    if (process == job->ranks && planted("location-id"))
        id++;
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, id);
    if (process < job->ranks && !(process == 0 && planted("sound/silent-rank")))
        write_events(events, job, process, index);
    OTF2_EvtWriter_GetNumberOfEvents(events, &job->event_counts[process][index]);
    OTF2_Archive_CloseEvtWriter(archive, events);

    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive, id);
    /* The writer refuses falling timestamps, but a clock correction can make them fall. */
    if (index == STREAM && planted("time-order")) {
        OTF2_DefWriter_WriteClockOffset(definitions, FIRST_TICK, LAST_TICK - FIRST_TICK, 0);
        OTF2_DefWriter_WriteClockOffset(definitions, LAST_TICK, FIRST_TICK - LAST_TICK, 0);
    }
    OTF2_Archive_CloseDefWriter(archive, definitions);
}

static void write_archive(const char *folder, struct job *job)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    write_anchor_properties(archive);

    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        for (enum location_index index = MASTER; index < LOCATIONS_PER_RANK; index++)
            write_location(archive, job, rank, index);
    write_location(archive, job, job->ranks, MASTER);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);

    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), job);
    OTF2_Archive_Close(archive);
}

int main(int argc, char **argv)
{
    guint64 ranks = 0;
    if (argc != 4 || !g_ascii_string_to_unsigned(argv[2], 10, 3, 10000, &ranks, NULL)) {
        fputs("usage: otf2plant FOLDER RANKS sound|VARIANT    (3 to 10000 ranks)\n", stderr);
        return EXIT_FAILURE;
    }
    wanted_variant = argv[3];
    is_variant_known = strcmp(wanted_variant, "sound") == 0;
    OTF2_Error_RegisterCallback(exit_on_error, NULL);

    struct job job = {.ranks = (uint32_t)ranks};
    job.event_counts = g_malloc0_n(ranks + 1, sizeof *job.event_counts);
    write_archive(argv[1], &job);
    g_free(job.event_counts);
    if (!is_variant_known)
        fprintf(stderr, "otf2plant: there is no variant %s\n", wanted_variant);
    return is_variant_known ? EXIT_SUCCESS : EXIT_FAILURE;
}
