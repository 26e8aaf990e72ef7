#include "viz-export/otf2_samples.h"

#include "viz-export/sample_lane.h"

struct reef_otf2_samples {
    const struct reef_otf2_layout *layout;
    GPtrArray *functions;   // in the order of their regions
    GHashTable *positions;  // among those
    uint64_t *event_counts; // by the thread's location
};

// The sibling location that is being written.
struct lane {
    struct reef_otf2_samples *samples;
    struct reef_event_file file;
    GError *error;
};

struct reef_otf2_samples *reef_otf2_samples_new(const struct reef_otf2_layout *layout, GPtrArray *functions)
{
    struct reef_otf2_samples *samples = g_new(struct reef_otf2_samples, 1);
    *samples = (struct reef_otf2_samples){layout, functions, g_hash_table_new(NULL, NULL),
                                          g_new0(uint64_t, layout->trace->locations->len)};
    for (guint i = 0; i < functions->len; i++)
        g_hash_table_insert(samples->positions, functions->pdata[i], GUINT_TO_POINTER(i));
    return samples;
}

void reef_otf2_samples_free(struct reef_otf2_samples *samples)
{
    g_ptr_array_unref(samples->functions);
    g_hash_table_unref(samples->positions);
    g_free(samples->event_counts);
    g_free(samples);
}

static uint32_t first_region(const struct reef_otf2_layout *layout)
{
    return layout->trace->lost_region + layout->uses_lost_region;
}

// Siblings are numbered after all of their process's own locations.
static uint64_t sibling_of(const struct reef_otf2_layout *layout, uint32_t location)
{
    const struct reef_trace *trace = layout->trace;
    uint64_t own_count = reef_process_at(trace, reef_location_at(trace, location)->process)->location_count;
    return reef_otf2_location(layout, location) + (own_count << 32);
}

static void write_event(void *context, enum reef_record type, const struct reef_function *function,
                        uint64_t time_ns)
{
    struct lane *lane = context;
    struct reef_otf2_samples *samples = lane->samples;
    struct reef_event event = {.time = time_ns, .type = (uint8_t)type};
    event.field[REEF_REGION_FIELD] =
        first_region(samples->layout) + GPOINTER_TO_UINT(g_hash_table_lookup(samples->positions, function));
    if (!lane->error)
        reef_event_file_add(&lane->file, &event, &lane->error);
}

bool reef_otf2_write_samples(struct reef_otf2_samples *samples, struct reef_reading *reading,
                             uint32_t location, const struct reef_file_sink *sink, struct reef_damage *damage,
                             GError **error)
{
    const struct reef_otf2_layout *layout = samples->layout;
    uint32_t thread = reef_excerpt_location(layout->excerpt, location);
    struct lane lane = {.samples = samples};
    reef_event_file_start(&lane.file, sink, sibling_of(layout, thread));
    reef_read_sampled_regions(
        &(struct reef_sample_lane){reading, layout->names, layout->excerpt->view, write_event, &lane, NULL},
        location, damage);
    samples->event_counts[thread] = lane.file.events;
    if (lane.file.chunk)
        reef_event_file_finish(&lane.file, lane.error ? NULL : &lane.error);
    if (lane.error)
        g_propagate_error(error, lane.error);
    return !lane.error;
}

void reef_otf2_samples_sum(struct reef_otf2_samples *samples)
{
    reef_crew_sum(samples->event_counts, samples->layout->trace->locations->len);
}

uint64_t reef_otf2_sample_events(const struct reef_otf2_samples *samples, uint32_t location)
{
    return samples->event_counts[location];
}

void reef_otf2_define_sample_location(struct reef_otf2_writer *writer, uint32_t location, const char *name)
{
    uint64_t events = writer->layout->samples->event_counts[location];
    uint64_t id = sibling_of(writer->layout, location);
    if (events > 0)
        REEF_DEFINE(writer, Location, id, reef_otf2_printf(writer, "%s: samples", name),
                    OTF2_LOCATION_TYPE_CPU_THREAD, events, (uint32_t)id);
}

// The archive's chunks are sized before these names are known, and no text may span two.
static OTF2_StringRef define_text(struct reef_otf2_writer *writer, const char *text)
{
    return reef_otf2_printf(writer, "%.*s", (int)(OTF2_CHUNK_SIZE_MIN / 4), text);
}

void reef_otf2_define_sampled_regions(struct reef_otf2_writer *writer)
{
    // Readers add up regions by name, and would count a sampled MPI_Send among the calls.
    g_autoptr(GHashTable) traced = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < writer->trace->regions->len; i++)
        g_hash_table_add(traced, (void *)reef_region_at(writer->trace, i)->name);
    const GPtrArray *functions = writer->layout->samples->functions;
    for (guint i = 0; i < functions->len; i++) {
        const struct reef_function *function = functions->pdata[i];
        bool is_traced = g_hash_table_contains(traced, function->name);
        g_autofree char *name = g_strconcat(function->name, is_traced ? " (sampled)" : "", NULL);
        REEF_DEFINE(writer, Region, first_region(writer->layout) + i, define_text(writer, name),
                    define_text(writer, function->symbol[0] && !is_traced ? function->symbol : name),
                    define_text(writer, function->module), OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING,
                    OTF2_REGION_FLAG_NONE, define_text(writer, function->file), function->line, 0);
    }
}
