#include "viz-export/otf2_export.h"

#include "archive/parallel.h"
#include "archive/timeline.h"
#include "symbols/call_sites.h"
#include "viz-export/otf2_definitions.h"
#include "viz-export/otf2_event_file.h"
#include "viz-export/otf2_mend.h"
#include "viz-export/otf2_samples.h"
#include "viz-export/otf2_staging.h"

#include <stdatomic.h>

// Else a few bytes that claim a huge job could fill a file system.
enum { MOST_MISSING_RANKS = 1 << 18 };

struct writing {
    struct reef_otf2_layout *layout;
    const char *folder; // of the locations' files
    struct reef_damage *damage;
    GMutex mutex;
    GError *error;
    atomic_bool has_failed;
};

// The files of the process in hand.
struct process_files {
    struct writing *writing;
    const struct reef_process *process;
    struct reef_event_file *files;
};

static void fail(struct writing *writing, GError *error)
{
    g_mutex_lock(&writing->mutex);
    if (writing->error)
        g_error_free(error);
    else
        writing->error = error;
    writing->has_failed = true;
    g_mutex_unlock(&writing->mutex);
}

// An NCCL communicator is exported as a group of processes. For a rank that left no trace, the first stands
// in.
static void renumber_nccl_rank(const struct reef_trace *trace, uint64_t window, uint64_t *rank)
{
    const struct reef_comm *comm = reef_comm_of_window(trace, window);
    if (comm->kind == REEF_COMM_NCCL && *rank != REEF_NONE)
        *rank = GPOINTER_TO_UINT(g_hash_table_lookup(comm->nccl.positions, GUINT_TO_POINTER(*rank)));
}

static void renumber(struct reef_otf2_layout *layout, struct reef_event *event)
{
    enum { SYNCED_GROUP = 2 };
    uint64_t *field = event->field;
    switch (event->type) {
    case REEF_ENTER:
        if (field[REEF_REGION_FIELD] == layout->trace->lost_region)
            layout->uses_lost_region = true;
        if (event->site != REEF_NONE && event->attribute_count < REEF_MAX_ATTRIBUTES &&
            reef_event_attribute(event, REEF_ATTRIBUTE_CALL_SITE, REEF_NONE) == REEF_NONE)
            event->attributes[event->attribute_count++] = (struct reef_attribute){
                REEF_ATTRIBUTE_CALL_SITE, OTF2_TYPE_SOURCE_CODE_LOCATION, event->site};
        break;
    case REEF_RMA_GROUP_SYNC:
        field[SYNCED_GROUP] += layout->first_group;
        break;
    case REEF_METRIC:
        field[REEF_METRIC_COUNTER] += layout->first_counter;
        break;
    case REEF_RMA_PUT:
        renumber_nccl_rank(layout->trace, field[REEF_TRANSFER_WINDOW], &field[REEF_TRANSFER_REMOTE]);
        break;
    case REEF_RMA_COLLECTIVE_END:
        renumber_nccl_rank(layout->trace, field[REEF_WINDOW_COLLECTIVE_WINDOW],
                           &field[REEF_WINDOW_COLLECTIVE_ROOT]);
        break;
    default:
        break;
    }
}

static void write_event(void *context, uint32_t location, struct reef_event *event)
{
    const struct process_files *open = context;
    renumber(open->writing->layout, event);
    GError *error = NULL;
    if (!reef_event_file_add(&open->files[location - open->process->first_location], event, &error))
        fail(open->writing, error);
}

static void write_process(void *context, void *worker, struct reef_reading *reading, uint32_t index)
{
    (void)worker;
    struct writing *writing = context;
    const struct reef_process *process = reef_process_at(reading->trace, index);
    g_autofree struct reef_event_file *files = g_new(struct reef_event_file, process->location_count);
    for (uint32_t i = 0; i < process->location_count; i++)
        reef_event_file_start(&files[i], writing->folder,
                              reef_otf2_location(writing->layout, process->first_location + i));

    struct process_files open = {writing, process, files};
    struct reef_mender *mender = reef_mender_new(write_event, &open);
    struct reef_timeline *timeline =
        reef_timeline_new(reading, process->first_location, process->location_count, &writing->damage[index]);
    const struct reef_location_reader *reader;
    for (struct reef_event *event; !writing->has_failed && (event = reef_timeline_next(timeline, &reader));)
        reef_mender_pass(mender, reader, event);
    reef_timeline_free(timeline);
    reef_mender_free(mender);

    for (uint32_t i = 0; i < process->location_count; i++) {
        GError *error = NULL;
        writing->layout->event_counts[process->first_location + i] = files[i].events;
        if (!reef_event_file_finish(&files[i], &error))
            fail(writing, error);
    }
}

// OTF2 wants a location for every rank, also for one that left no trace.
static bool write_missing_ranks(const struct reef_trace *trace, const char *folder, GError **error)
{
    for (uint32_t rank = 0; rank < trace->ranks; rank++) {
        if (reef_process_of_rank(trace, rank))
            continue;
        struct reef_event_file file;
        reef_event_file_start(&file, folder, rank);
        if (!reef_event_file_finish(&file, error))
            return false;
    }
    return true;
}

static bool write_archive(const struct reef_trace *trace, const char *staging, struct reef_export *export,
                          GError **error)
{
    g_autofree char *folder = g_build_filename(staging, REEF_OTF2_NAME, NULL);
    g_autofree uint64_t *event_counts = g_new0(uint64_t, trace->locations->len);
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    struct reef_otf2_layout layout = reef_otf2_layout_of(trace, event_counts);
    g_autoptr(reef_names) names = layout.names = reef_names_new(trace);
    // Naming them now makes any trouble with their binaries known in time.
    for (guint i = 0; i < trace->sites->len; i++)
        reef_name_call_site(names, trace, i);
    struct reef_otf2_archive *archive = reef_otf2_archive_open(&layout, staging, error);
    if (!archive)
        return false;

    struct writing writing = {.layout = &layout, .folder = folder, .damage = damage};
    g_mutex_init(&writing.mutex);
    reef_for_each_process(trace, export->threads,
                          &(struct reef_parallel_job){.context = &writing, .work = write_process});
    g_mutex_clear(&writing.mutex);
    g_autoptr(reef_otf2_samples) samples = layout.samples = reef_otf2_samples_new(&layout);
    if (!writing.error && write_missing_ranks(trace, folder, &writing.error))
        reef_otf2_write_samples(samples, folder, damage, &writing.error);

    export->losses = reef_all_losses(trace, damage);
    for (guint i = 0; i < trace->locations->len; i++)
        export->events += event_counts[i];
    layout.lacks_events = export->losses->len > 0;
    export->events += reef_otf2_sample_events(samples);
    reef_otf2_samples_add_losses(samples, export->losses);
    if (!writing.error)
        return reef_otf2_archive_close(archive, error);
    reef_otf2_archive_abandon(archive);
    g_propagate_error(error, writing.error);
    return false;
}

bool reef_export_otf2(const struct reef_trace *trace, struct reef_export *export, GError **error)
{
    if (trace->ranks - trace->ranked_processes > MOST_MISSING_RANKS)
        return reef_fail(error,
                         "%s: %u ranks left no trace, and each would need two empty files; the limit is %d",
                         trace->path, trace->ranks - trace->ranked_processes, MOST_MISSING_RANKS);
    g_autofree char *staging = reef_staging_begin(export->folder, export->force, error);
    if (!staging)
        return false;
    bool done =
        write_archive(trace, staging, export, error) && reef_staging_commit(staging, export->folder, error);
    reef_staging_remove(staging);
    return done;
}
