#include "viz-export/otf2_export.h"

#include "archive/parallel.h"
#include "archive/progress.h"
#include "symbols/call_sites.h"
#include "viz-export/otf2_events.h"
#include "viz-export/otf2_samples.h"
#include "viz-export/sampled_functions.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

// Else a few bytes that claim a huge job could fill a file system.
enum { MOST_MISSING_RANKS = 1 << 18 };

// As `du --bytes` counts the archive's two folders.
enum { FOLDER_BYTES = 4096 };

const char *const reef_otf2_parts[] = {REEF_OTF2_NAME, REEF_OTF2_NAME ".def", REEF_OTF2_NAME ".marker",
                                       REEF_OTF2_NAME ".otf2", NULL};

struct reef_otf2_outline {
    struct reef_export *export;
    struct reef_excerpt *excerpt;
    struct reef_loose_ends *loose_ends;
    struct reef_otf2_layout layout;
    struct reef_damage *damage; // by process
};

struct writing {
    struct reef_otf2_outline *outline;
    struct reef_otf2_events events;
    const char *folder; // of the locations' files; NULL if they are only measured
    atomic_uint_fast64_t bytes;
    atomic_bool is_called_off;
    GError *_Atomic error;
};

static bool append_to_file(void *context, uint64_t location, const char *suffix, const void *bytes,
                           size_t size, GError **error)
{
    struct writing *writing = context;
    uint64_t most_bytes = writing->outline->export->most_bytes;
    if (atomic_fetch_add(&writing->bytes, size) + size > most_bytes && most_bytes > 0)
        writing->is_called_off = true;
    if (!writing->folder)
        return true;
    g_autofree char *path = g_strdup_printf("%s/%" PRIu64 "%s", writing->folder, location, suffix);
    FILE *out = fopen(path, "ae");
    bool written = out && fwrite(bytes, 1, size, out) == size;
    written &= out && fclose(out) == 0;
    return written || reef_fail_errno(error, path, "write");
}

// Takes the error, if there is one.
static void note_error(struct writing *writing, GError *error)
{
    GError *none = NULL;
    if (!error)
        return;
    writing->is_called_off = true;
    if (!atomic_compare_exchange_strong(&writing->error, &none, error))
        g_error_free(error);
}

static void write_process(void *context, void *worker, struct reef_reading *reading, uint32_t index)
{
    (void)worker;
    struct writing *writing = context;
    GError *error = NULL;
    if (!writing->is_called_off &&
        reef_view_has_process(writing->outline->export->view, reading->trace, index))
        reef_otf2_write_events(&writing->events, reading, index, &writing->outline->damage[index], &error);
    note_error(writing, error);
}

static bool write_samples(struct reef_otf2_outline *outline, struct reef_reading *reading, uint32_t index,
                          const struct reef_file_sink *sink, GError **error)
{
    const struct reef_process *process = reef_process_at(reading->trace, index);
    for (uint32_t i = 0; i < process->location_count; i++)
        if (!reef_otf2_write_samples(outline->layout.samples, reading, process->first_location + i, sink,
                                     &outline->damage[index], error))
            return false;
    return true;
}

// OTF2 wants a location for every rank, also for one without events.
static bool write_empty_rank(uint32_t rank, const struct reef_file_sink *sink, GError **error)
{
    struct reef_event_file file;
    reef_event_file_start(&file, sink, rank);
    return reef_event_file_finish(&file, error);
}

static void write_samples_of_process(void *context, void *worker, struct reef_reading *reading,
                                     uint32_t index)
{
    (void)worker;
    struct writing *writing = context;
    GError *error = NULL;
    if (!writing->is_called_off &&
        reef_view_has_process(writing->outline->export->view, reading->trace, index))
        write_samples(writing->outline, reading, index, writing->events.sink, &error);
    note_error(writing, error);
}

// False if this member has failed. Else all now know what any has found.
static bool agree(struct writing *writing)
{
    if (writing->error)
        return false;
    uint64_t flags[] = {writing->is_called_off, writing->outline->layout.uses_lost_region};
    reef_crew_max(flags, G_N_ELEMENTS(flags));
    writing->is_called_off = flags[0];
    writing->outline->layout.uses_lost_region = flags[1];
    return true;
}

static bool write_locations(struct writing *writing)
{
    struct reef_otf2_layout *layout = &writing->outline->layout;
    const struct reef_export *export = writing->outline->export;
    reef_for_each_process(export->trace, export->threads,
                          &(struct reef_parallel_job){.context = writing, .work = write_process});
    GError *error = NULL;
    struct reef_share ranks = reef_share_of(reef_crew_member(), layout->trace->ranks);
    for (uint32_t rank = ranks.first; rank < ranks.end && !error && !writing->is_called_off; rank++)
        if (!reef_process_of_rank(layout->trace, rank))
            write_empty_rank(rank, writing->events.sink, &error);
    note_error(writing, error);
    if (!agree(writing))
        return false;
    layout->samples = reef_otf2_samples_new(
        layout, writing->is_called_off ? g_ptr_array_new() : reef_find_sampled_functions(export));
    reef_for_each_process(export->trace, export->threads,
                          &(struct reef_parallel_job){.context = writing, .work = write_samples_of_process});
    return agree(writing);
}

static void sum_up(struct reef_otf2_outline *outline)
{
    struct reef_export *export = outline->export;
    struct reef_otf2_layout *layout = &outline->layout;
    reef_sum_damage(export->trace, outline->damage);
    reef_crew_sum(layout->event_counts, layout->trace->locations->len);
    reef_otf2_samples_sum(layout->samples);
    GArray *losses = layout->losses = reef_all_losses(export->trace, outline->damage);
    layout->lacks_events = losses->len > 0 || !reef_view_is_whole(export->view);
    reef_names_add_losses(layout->names, losses);
    export->has_losses = losses->len > 0;
    export->cut_messages = outline->loose_ends ? reef_loose_messages(outline->loose_ends) : 0;
    export->events = 0;
    for (guint i = 0; i < layout->trace->locations->len; i++)
        export->events += layout->event_counts[i] + reef_otf2_sample_events(layout->samples, i);
}

static uint64_t bytes_beside_locations(const char *folder)
{
    uint64_t bytes = 2 * FOLDER_BYTES;
    for (const char *const *part = reef_otf2_parts; *part; part++) {
        g_autofree char *path = g_build_filename(folder, *part, NULL);
        struct stat info;
        if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
            bytes += (uint64_t)info.st_size;
    }
    return bytes;
}

static bool write_archive(struct reef_otf2_outline *outline, const char *folder, bool with_locations,
                          GError **error)
{
    struct reef_otf2_archive *archive = NULL; // the chief's
    if (reef_is_chief() && !(archive = reef_otf2_archive_open(&outline->layout, folder, error)))
        return false;
    reef_crew_meet();
    g_autofree char *locations = with_locations ? g_build_filename(folder, REEF_OTF2_NAME, NULL) : NULL;
    struct writing writing = {.outline = outline, .folder = locations};
    struct reef_file_sink sink = {append_to_file, &writing};
    writing.events = (struct reef_otf2_events){outline->export, &outline->layout, outline->loose_ends, &sink,
                                               &writing.is_called_off};
    if (!write_locations(&writing)) {
        g_clear_pointer(&archive, reef_otf2_archive_abandon);
        g_propagate_error(error, writing.error);
        return false;
    }
    sum_up(outline);
    if (archive && writing.is_called_off)
        reef_otf2_archive_abandon(archive);
    else if (archive && !reef_otf2_archive_close(archive, error))
        return false;
    outline->export->bytes = writing.bytes + (reef_is_chief() ? bytes_beside_locations(folder) : 0);
    reef_crew_sum(&outline->export->bytes, 1);
    return true;
}

static struct reef_otf2_outline *make(struct reef_export *export, const char *folder, bool with_locations,
                                      GError **error)
{
    const struct reef_trace *trace = export->trace;
    REEF_READING_STAGE(with_locations ? "Writing" : "Measuring", trace,
                       reef_view_is_whole(export->view) ? 1 : 2);
    struct reef_excerpt *excerpt = reef_excerpt_new(trace, export->view);
    struct reef_otf2_outline *outline = g_new(struct reef_otf2_outline, 1);
    *outline = (struct reef_otf2_outline){
        export, excerpt, reef_view_is_whole(export->view) ? NULL : reef_loose_ends_find(excerpt),
        reef_otf2_layout_of(excerpt), g_new0(struct reef_damage, trace->processes->len)};
    outline->layout.marks = export->marks;
    outline->layout.names = export->names;
    // Naming them now makes any trouble with their binaries known in time.
    for (guint i = 0; i < trace->sites->len; i++)
        reef_name_call_site(outline->layout.names, trace, i);

    uint32_t missing = excerpt->trace.ranks - excerpt->trace.ranked_processes;
    if (missing > MOST_MISSING_RANKS)
        reef_fail(error, "%s: %u ranks left no trace, and each would need two empty files; the limit is %d",
                  trace->path, missing, MOST_MISSING_RANKS);
    else if (write_archive(outline, folder, with_locations, error))
        return outline;
    reef_otf2_outline_free(outline);
    return NULL;
}

bool reef_export_otf2(struct reef_export *export, const char *folder, GError **error)
{
    struct reef_otf2_outline *outline = make(export, folder, true, error);
    if (!outline)
        return false;
    reef_otf2_outline_free(outline);
    return true;
}

struct reef_otf2_outline *reef_otf2_outline_new(struct reef_export *export, const char *folder,
                                                GError **error)
{
    return make(export, folder, false, error);
}

void reef_otf2_outline_free(struct reef_otf2_outline *outline)
{
    g_clear_pointer(&outline->layout.samples, reef_otf2_samples_free);
    g_free(outline->layout.event_counts);
    g_clear_pointer(&outline->layout.losses, g_array_unref);
    g_clear_pointer(&outline->loose_ends, reef_loose_ends_free);
    reef_excerpt_free(outline->excerpt);
    g_free(outline->damage);
    g_free(outline);
}

// The process in the whole trace that one of the archive's groups stands for, or NULL.
static const struct reef_process *process_of_group(const struct reef_excerpt *excerpt, uint32_t group)
{
    const struct reef_trace *trace = &excerpt->trace;
    if (group < trace->ranks)
        return reef_process_of_rank(trace, group)
                   ? reef_process_of_rank(excerpt->whole, reef_excerpt_true_rank(excerpt, group))
                   : NULL;
    uint64_t helper = (uint64_t)group - trace->ranks + trace->ranked_processes;
    return helper < trace->processes->len ? reef_process_at(excerpt->whole, helper) : NULL;
}

bool reef_otf2_fill_in(struct reef_otf2_outline *outline, uint64_t location,
                       const struct reef_file_sink *sink, GError **error)
{
    const struct reef_trace *trace = outline->export->trace;
    uint32_t group = (uint32_t)location;
    const struct reef_process *process = process_of_group(outline->excerpt, group);
    if (!process)
        return group >= outline->layout.trace->ranks || write_empty_rank(group, sink, error);
    uint32_t index = (uint32_t)(process - reef_process_at(trace, 0));
    atomic_bool never = false;
    struct reef_otf2_events events = {outline->export, &outline->layout, outline->loose_ends, sink, &never};
    struct reef_reading *reading = reef_reading_new(trace);
    bool written = reef_otf2_write_events(&events, reading, index, &outline->damage[index], error) &&
                   write_samples(outline, reading, index, sink, error);
    reef_reading_free(reading);
    return written;
}
