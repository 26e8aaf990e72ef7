#include "viz-export/otf2_definitions.h"

#include "analyzer/stalls.h"
#include "archive/block.h"
#include "archive/keyed.h"
#include "symbols/call_sites.h"
#include "viz-export/otf2_event_file.h"
#include "viz-export/otf2_files.h"
#include "viz-export/otf2_samples.h"
#include "viz-export/otf2_writer.h"

struct reef_otf2_archive {
    struct reef_otf2_writer writer;
    OTF2_Archive *otf2;
    const char *folder;
};

static bool has_paradigm(const struct reef_trace *trace, OTF2_Paradigm paradigm)
{
    for (guint i = 0; i < trace->regions->len; i++)
        if (reef_region_at(trace, i)->paradigm == paradigm)
            return true;
    return false;
}

struct reef_otf2_layout reef_otf2_layout_of(const struct reef_excerpt *excerpt)
{
    const struct reef_trace *trace = &excerpt->trace;
    struct reef_otf2_layout layout = {
        .excerpt = excerpt, .trace = trace, .event_counts = g_new0(uint64_t, trace->locations->len)};
    for (guint i = 0; i < trace->comms->len; i++) {
        layout.has_threads |= reef_comm_at(trace, i)->kind == REEF_COMM_THREADS;
        layout.has_gpus |= reef_comm_at(trace, i)->kind >= REEF_COMM_GPU;
    }
    layout.has_gpus |= has_paradigm(trace, OTF2_PARADIGM_CUDA);
    layout.first_group = 2U * trace->uses_mpi + layout.has_threads + layout.has_gpus;
    layout.first_counter = reef_otf2_count_metric_classes(trace);
    return layout;
}

uint32_t reef_otf2_process(const struct reef_otf2_layout *layout, uint32_t process)
{
    const struct reef_trace *trace = layout->trace;
    return process < trace->ranked_processes ? reef_process_at(trace, process)->rank
                                             : trace->ranks + process - trace->ranked_processes;
}

uint64_t reef_otf2_location(const struct reef_otf2_layout *layout, uint32_t location)
{
    uint32_t process = reef_location_at(layout->trace, location)->process;
    uint64_t index = location - reef_process_at(layout->trace, process)->first_location;
    return index << 32 | reef_otf2_process(layout, process);
}

static void add_string(struct reef_otf2_writer *writer, const char *text)
{
    // Python's reader refuses a whole archive for one name that is not UTF-8.
    g_ptr_array_add(writer->strings, g_utf8_make_valid(text, -1));
    g_hash_table_insert(writer->string_ids, g_strdup(text), GUINT_TO_POINTER(writer->strings->len));
}

OTF2_StringRef reef_otf2_string(struct reef_otf2_writer *writer, const char *text)
{
    if (!g_hash_table_contains(writer->string_ids, text))
        add_string(writer, text);
    return GPOINTER_TO_UINT(g_hash_table_lookup(writer->string_ids, text)) - 1;
}

OTF2_StringRef reef_otf2_printf(struct reef_otf2_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return reef_otf2_string(writer, text);
}

void reef_otf2_check(struct reef_otf2_writer *writer, OTF2_ErrorCode code)
{
    if (writer->first_error == OTF2_SUCCESS)
        writer->first_error = code;
}

static void define_paradigms(struct reef_otf2_writer *writer)
{
    if (writer->trace->uses_mpi) {
        REEF_DEFINE(writer, Paradigm, OTF2_PARADIGM_MPI, reef_otf2_string(writer, "MPI"),
                    OTF2_PARADIGM_CLASS_PROCESS);
        REEF_DEFINE(writer, ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
                    REEF_STRING_VALUE(writer, "Comm ${id}"));
        REEF_DEFINE(writer, ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE,
                    REEF_STRING_VALUE(writer, "Win ${id}"));
    }
    if (writer->layout->has_gpus) {
        REEF_DEFINE(writer, Paradigm, OTF2_PARADIGM_CUDA, reef_otf2_string(writer, "CUDA"),
                    OTF2_PARADIGM_CLASS_ACCELERATOR);
        REEF_DEFINE(writer, ParadigmProperty, OTF2_PARADIGM_CUDA, OTF2_PARADIGM_PROPERTY_RMA_ONLY,
                    OTF2_TYPE_UINT8, (OTF2_AttributeValue){.uint8 = OTF2_TRUE});
    }
    if (writer->layout->has_threads)
        REEF_DEFINE(writer, Paradigm, OTF2_PARADIGM_PTHREAD, reef_otf2_string(writer, "Pthread"),
                    OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    if (has_paradigm(writer->trace, OTF2_PARADIGM_OPENMP))
        REEF_DEFINE(writer, Paradigm, OTF2_PARADIGM_OPENMP, reef_otf2_string(writer, "OpenMP"),
                    OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    reef_otf2_define_io_paradigms(writer);
}

// For each region NULL, or what PC sampling found in it.
static GPtrArray *describe_regions(const struct reef_trace *trace)
{
    GPtrArray *descriptions = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(descriptions, (gint)trace->regions->len);
    g_autoptr(GArray) shares = reef_stall_shares(trace, NULL);
    for (guint i = 0; i < shares->len; i++) {
        const struct reef_stall_share *share = &g_array_index(shares, struct reef_stall_share, i);
        g_autofree char *before = descriptions->pdata[share->region];
        descriptions->pdata[share->region] =
            g_strdup_printf("%s%s %s %.0f%%", before ? before : "Warp states", before ? "," : ":",
                            share->reason, 100 * share->share);
    }
    return descriptions;
}

static void define_regions(struct reef_otf2_writer *writer)
{
    g_autoptr(GPtrArray) descriptions = describe_regions(writer->trace);
    for (uint32_t id = 0; id < writer->trace->lost_region + writer->layout->uses_lost_region; id++) {
        const struct reef_region *region = reef_region_at(writer->trace, id);
        const char *description = descriptions->pdata[id] ? descriptions->pdata[id] : "";
        REEF_DEFINE(writer, Region, id, reef_otf2_string(writer, region->name),
                    reef_otf2_string(writer, region->symbol), reef_otf2_string(writer, description),
                    region->role, region->paradigm, OTF2_REGION_FLAG_NONE,
                    reef_otf2_string(writer, region->file), 0, 0);
    }
}

static void define_attributes(struct reef_otf2_writer *writer)
{
    static const char *const texts[REEF_ATTRIBUTE_COUNT][2] = {
#define X(id, type, name, description) {name, description},
        REEF_ATTRIBUTES(X)
#undef X
    };
    for (enum reef_attribute_id id = 0; id < REEF_ATTRIBUTE_COUNT; id++)
        REEF_DEFINE(writer, Attribute, id, reef_otf2_string(writer, texts[id][0]),
                    reef_otf2_string(writer, texts[id][1]), reef_attribute_type(id));
}

// Without a file, the function stands in.
static void define_call_sites(struct reef_otf2_writer *writer)
{
    for (guint id = 0; id < writer->trace->sites->len; id++) {
        const struct reef_source_line *line =
            reef_name_call_site(writer->layout->names, writer->layout->excerpt->whole, id);
        REEF_DEFINE(writer, SourceCodeLocation, id,
                    reef_otf2_string(writer, line->line ? line->file : line->function->name), line->line);
    }
}

// In Score-P's order.
static void define_all(struct reef_otf2_writer *writer)
{
    enum { TICKS_PER_SECOND = 1000000000 };
    const struct reef_view *view = writer->layout->excerpt->view;
    REEF_DEFINE(writer, ClockProperties, TICKS_PER_SECOND, view->from_ns,
                reef_view_end(view, writer->trace) - view->from_ns, writer->trace->origin_ns + view->from_ns);
    for (guint id = 0; id < writer->strings->len; id++)
        REEF_DEFINE(writer, String, id, writer->strings->pdata[id]);
    define_paradigms(writer);
    reef_otf2_define_system(writer);
    define_regions(writer);
    reef_otf2_define_sampled_regions(writer);
    reef_otf2_define_communicators(writer);
    reef_otf2_define_metrics(writer);
    define_attributes(writer);
    define_call_sites(writer);
    reef_otf2_describe_call_sites(writer);
    reef_otf2_define_files(writer);
}

// No record may span chunks, and the largest are the longest name and the list of all locations.
static uint64_t definition_chunk_size(const struct reef_trace *trace)
{
    enum { WORST_UTF8_GROWTH = 3, SLACK = 4096 };
    size_t longest = 0;
    for (guint i = 0; i < trace->regions->len; i++)
        longest = MAX(longest,
                      MAX(strlen(reef_region_at(trace, i)->name), strlen(reef_region_at(trace, i)->symbol)));
    for (guint i = 0; i < trace->locations->len; i++)
        longest =
            MAX(longest, reef_location_at(trace, i)->name ? strlen(reef_location_at(trace, i)->name) : 0);
    for (guint i = 0; i < trace->strings->len; i++)
        longest = MAX(longest, strlen(reef_string_at(trace, i)));
    uint64_t needed = SLACK + MAX(longest * WORST_UTF8_GROWTH,
                                  (uint64_t)REEF_PACKED_MAX * (trace->locations->len + trace->ranks));
    return MIN((needed / OTF2_CHUNK_SIZE_MIN + 1) * OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool is_final)
{
    reef_otf2_only_evaluate(0, data, type, location, caller, is_final);
    return OTF2_FLUSH;
}

// libotf2 would print a trail of its own source lines. Some errors show only here, not in a result.
static OTF2_ErrorCode note_error(void *writer, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    reef_otf2_only_evaluate(0, file, line, function, format, arguments);
    if (code > OTF2_SUCCESS)
        reef_otf2_check(writer, code);
    return code;
}

static bool finish(struct reef_otf2_archive *archive, GError **error)
{
    struct reef_otf2_writer *writer = &archive->writer;
    reef_otf2_check(writer, OTF2_Archive_Close(archive->otf2));
    OTF2_Error_RegisterCallback(NULL, NULL);
    bool done = writer->first_error == OTF2_SUCCESS ||
                reef_fail(error, "%s: cannot write the archive: %s", archive->folder,
                          OTF2_Error_GetDescription(writer->first_error));
    g_hash_table_unref(writer->string_ids);
    g_ptr_array_unref(writer->strings);
    g_hash_table_unref(writer->contexts);
    g_free(archive);
    return done;
}

struct reef_otf2_archive *reef_otf2_archive_open(const struct reef_otf2_layout *layout, const char *folder,
                                                 GError **error)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    struct reef_otf2_archive *archive = g_new(struct reef_otf2_archive, 1);
    struct reef_otf2_writer *writer = &archive->writer;
    *writer =
        (struct reef_otf2_writer){.layout = layout,
                                  .trace = layout->trace,
                                  .string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  .strings = g_ptr_array_new_with_free_func(g_free),
                                  .contexts = reef_keyed_new(g_free)};
    OTF2_Error_RegisterCallback(note_error, writer);
    archive->folder = folder;
    archive->otf2 =
        OTF2_Archive_Open(folder, REEF_OTF2_NAME, OTF2_FILEMODE_WRITE, REEF_OTF2_EVENT_CHUNK,
                          definition_chunk_size(layout->trace), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    reef_otf2_check(writer, OTF2_Archive_SetFlushCallbacks(archive->otf2, &flushing, NULL));
    reef_otf2_check(writer, OTF2_Archive_SetSerialCollectiveCallbacks(archive->otf2));
    if (writer->first_error == OTF2_SUCCESS)
        return archive;
    finish(archive, error);
    return NULL;
}

void reef_otf2_archive_abandon(struct reef_otf2_archive *archive)
{
    finish(archive, NULL);
}

bool reef_otf2_archive_close(struct reef_otf2_archive *archive, GError **error)
{
    struct reef_otf2_writer *writer = &archive->writer;
    const struct {
        const char *name;
        bool value;
    } properties[] = {
        {"OTF2::MPI_COMMUNICATION_COMPLETE", !writer->layout->lacks_events},
        {"OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", !has_paradigm(writer->trace, OTF2_PARADIGM_OPENMP)},
        {"OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE",
         !writer->layout->has_threads || !writer->layout->lacks_events},
        {"OTF2::THREAD_LOCK_EVENT_COMPLETE", !writer->layout->has_threads},
        {"OTF2::PTHREAD_LOCATION_REUSED", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        reef_otf2_check(writer, OTF2_Archive_SetBoolProperty(archive->otf2, properties[i].name,
                                                             properties[i].value, true));
    reef_otf2_check(writer, OTF2_Archive_SetCreator(archive->otf2, "reeftrace " REEF_VERSION));

    for (guint id = 0; id < writer->trace->strings->len; id++)
        add_string(writer, reef_string_at(writer->trace, id));
    define_all(writer);
    writer->definitions = OTF2_Archive_GetGlobalDefWriter(archive->otf2);
    define_all(writer);
    reef_otf2_write_markers(writer, archive->otf2);
    return finish(archive, error);
}
