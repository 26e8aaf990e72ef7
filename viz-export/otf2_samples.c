#include "viz-export/otf2_samples.h"

#include "symbols/names.h"
#include "viz-export/otf2_event_file.h"

struct reef_otf2_samples {
    const struct reef_otf2_layout *layout;
    GPtrArray *functions;   // in the order of their regions
    GHashTable *positions;  // among those
    uint64_t *event_counts; // by the thread's location
    uint64_t events;
};

// The sibling location that is being written.
struct lane {
    struct reef_otf2_samples *samples;
    struct reef_event_file file;
    GPtrArray *open; // functions, outermost first
    GPtrArray *next;
    const struct reef_place *places[REEF_DEEPEST_STACK];
    uint64_t now_ns;
    GError *error;
};

struct reef_otf2_samples *reef_otf2_samples_new(const struct reef_otf2_layout *layout)
{
    struct reef_otf2_samples *samples = g_new(struct reef_otf2_samples, 1);
    *samples = (struct reef_otf2_samples){layout, g_ptr_array_new(), g_hash_table_new(NULL, NULL),
                                          g_new0(uint64_t, layout->trace->locations->len), 0};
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

static void write_event(struct lane *lane, enum reef_record type, void *function)
{
    struct reef_otf2_samples *samples = lane->samples;
    if (!g_hash_table_contains(samples->positions, function)) {
        g_hash_table_insert(samples->positions, function, GUINT_TO_POINTER(samples->functions->len));
        g_ptr_array_add(samples->functions, function);
    }
    struct reef_event event = {.time = lane->now_ns, .type = (uint8_t)type};
    event.field[REEF_REGION_FIELD] =
        first_region(samples->layout) + GPOINTER_TO_UINT(g_hash_table_lookup(samples->positions, function));
    if (!lane->error)
        reef_event_file_add(&lane->file, &event, &lane->error);
}

static void leave_down_to(struct lane *lane, guint depth)
{
    while (lane->open->len > depth)
        write_event(lane, REEF_LEAVE, g_ptr_array_remove_index(lane->open, lane->open->len - 1));
}

// A sample covers the CPU time before it. Where the thread also rested, the lane stays empty.
static void add_sample(void *context, const struct reef_sample *sample)
{
    enum { IGNORED_PART = 16 };
    struct lane *lane = context;
    if (sample->time_ns - MIN(sample->time_ns, lane->now_ns) >
        sample->weight_ns + sample->weight_ns / IGNORED_PART) {
        leave_down_to(lane, 0);
        lane->now_ns = sample->time_ns - sample->weight_ns;
    }
    g_ptr_array_set_size(lane->next, 0);
    for (uint32_t level = 0; level < sample->depth; level++) {
        if (level >= sample->kept || !sample->frames[level].module)
            lane->places[level] = reef_name_frame(lane->samples->layout->names, sample->frames[level],
                                                  level + 1 == sample->depth);
        for (uint32_t i = 0; i < lane->places[level]->count; i++)
            g_ptr_array_add(lane->next, (void *)lane->places[level]->lines[i].function);
    }
    guint shared = 0;
    while (shared < MIN(lane->open->len, lane->next->len) &&
           lane->open->pdata[shared] == lane->next->pdata[shared])
        shared++;
    leave_down_to(lane, shared);
    for (guint i = shared; i < lane->next->len; i++) {
        write_event(lane, REEF_ENTER, lane->next->pdata[i]);
        g_ptr_array_add(lane->open, lane->next->pdata[i]);
    }
    lane->now_ns = MAX(lane->now_ns, sample->time_ns);
}

bool reef_otf2_write_samples(struct reef_otf2_samples *samples, const char *folder,
                             struct reef_damage *damage, GError **error)
{
    const struct reef_trace *trace = samples->layout->trace;
    struct reef_reading *reading = reef_reading_new(trace);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    struct lane lane = {.samples = samples, .open = open, .next = next};
    for (uint32_t i = 0; i < trace->locations->len && !lane.error; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        reef_event_file_start(&lane.file, folder, sibling_of(samples->layout, i));
        lane.now_ns = location->begin_ns;
        reef_read_samples(reading, i, &damage[location->process], add_sample, &lane);
        leave_down_to(&lane, 0);
        samples->events += samples->event_counts[i] = lane.file.events;
        if (lane.file.chunk)
            reef_event_file_finish(&lane.file, lane.error ? NULL : &lane.error);
    }
    reef_reading_free(reading);
    if (lane.error)
        g_propagate_error(error, lane.error);
    return !lane.error;
}

void reef_otf2_samples_add_losses(const struct reef_otf2_samples *samples, GArray *losses)
{
    guint first = losses->len;
    reef_names_add_losses(samples->layout->names, losses);
    for (guint i = first; i < losses->len; i++) {
        struct reef_loss *loss = &g_array_index(losses, struct reef_loss, i);
        loss->text = g_intern_string(loss->text);
    }
}

uint64_t reef_otf2_sample_events(const struct reef_otf2_samples *samples)
{
    return samples->events;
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
