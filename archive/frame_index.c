// Finds each location's frames, in the events file and among the live blocks.
#include "archive/compress.h"
#include "archive/frame_file.h"
#include "archive/live_file.h"
#include "archive/load.h"
#include "archive/nameless_file.h"
#include "archive/relay.h"
#include "archive/sample_block.h"
#include "archive/sampling.h"

static void add_frame(struct reef_found_process *found, const struct reef_frame_header *header,
                      uint64_t offset, bool live)
{
    struct reef_location *location = reef_found_location(found, header->location);
    struct reef_frame_place place = {
        .offset = offset,
        .base_ticks = header->base_ticks,
        .sequence = header->sequence,
        .size = (uint16_t)(header->header_size + header->stored_size),
        .source = header->source,
        .live = live,
    };
    g_array_append_val(reef_frame_places(&location->frames), place);
    if (header->source != REEF_SOURCE_SAMPLES)
        location->last_event_ticks = MAX(location->last_event_ticks, header->last_ticks);
    location->last_ticks = MAX(location->last_ticks, header->last_ticks);
    found->first_ticks = MIN(found->first_ticks, header->base_ticks);
}

struct indexing {
    struct reef_compressor *compressor; // made when needed
    struct reef_found_process *found;
};

// Live blocks change under us while the job runs, so they are kept as frames in memory.
static void keep_live_block(void *context, const struct reef_block *block)
{
    struct indexing *indexing = context;
    if (!indexing->compressor)
        indexing->compressor = g_new0(struct reef_compressor, 1);
    struct reef_compressor *compressor = indexing->compressor;
    struct reef_found_process *found = indexing->found;
    size_t size = block->source == REEF_SOURCE_SAMPLES ? reef_sample_frame(block, compressor->frame, false)
                                                       : reef_compress_block(compressor, block);
    struct reef_frame_header header;
    if (!reef_frame_parse_header(compressor->frame, size, &header)) {
        found->damaged_spans++;
        return;
    }
    add_frame(found, &header, reef_add_live_frame(&found->process, compressor->frame, size), true);
}

static bool index_live_file(ZSTD_DCtx *zstd, struct reef_found_process *found, GError **error)
{
    struct reef_live_file live;
    struct indexing indexing = {NULL, found};
    bool is_read = reef_read_live_file(found->process.path, zstd, keep_live_block, &indexing, &live, error);
    if (indexing.compressor)
        reef_compressor_release(indexing.compressor);
    g_free(indexing.compressor);
    if (!is_read)
        return false;
    found->damaged_spans += live.is_damaged;
    if (reef_pending_size(&live.definitions) > 0) {
        size_t size = offsetof(struct reef_pending, bytes) + reef_pending_size(&live.definitions);
        found->pending = memcpy(g_new(struct reef_pending, 1), &live.definitions, size);
    }
    return true;
}

static int by_stream(const void *left, const void *right)
{
    const struct reef_frame_place *a = left;
    const struct reef_frame_place *b = right;
    if (a->source != b->source)
        return a->source - b->source;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return a->live - b->live;
}

static int by_time(const void *left, const void *right)
{
    const struct reef_frame_place *a = left;
    const struct reef_frame_place *b = right;
    if (a->base_ticks != b->base_ticks)
        return a->base_ticks < b->base_ticks ? -1 : 1;
    return by_stream(left, right);
}

// Drops live blocks that were written out meanwhile, and marks the gaps.
static void order_frames(struct reef_found_process *found, GArray *frames)
{
    g_array_sort(frames, by_stream);
    struct reef_frame_place *places = (struct reef_frame_place *)frames->data;
    guint kept = 0;
    for (guint i = 0; i < frames->len; i++) {
        bool continues = kept > 0 && places[kept - 1].source == places[i].source;
        uint64_t expected = continues ? places[kept - 1].sequence + 1ULL : 0;
        if (places[i].sequence < expected)
            continue;
        places[i].after_gap = places[i].sequence > expected;
        found->missing_frames += places[i].sequence - expected;
        places[kept++] = places[i];
    }
    g_array_set_size(frames, kept);
    g_array_sort(frames, by_time);
}

// Samples are not events, and have a reader of their own.
static void set_samples_aside(struct reef_frame_shelf *shelf, struct reef_found_process *found,
                              struct reef_location *location)
{
    GArray *frames = location->frames.places;
    struct reef_frame_place *places = (struct reef_frame_place *)frames->data;
    struct reef_frame_list samples = {0};
    guint kept = 0;
    for (guint i = 0; i < frames->len; i++) {
        if (places[i].source == REEF_SOURCE_SAMPLES)
            g_array_append_val(reef_frame_places(&samples), places[i]);
        else
            places[kept++] = places[i];
    }
    g_array_set_size(frames, kept);
    reef_shelve_frames(shelf, &samples);
    if (reef_frame_count(&samples) > 0)
        reef_sampling_add_thread(&found->process.sampling, location->local_id)->frames = samples;
}

static bool index_process(ZSTD_DCtx *zstd, struct reef_found_process *found, GError **error)
{
    // Live blocks first: one that leaves the live file meanwhile is then found in the events file.
    struct reef_frame_file file;
    if (!index_live_file(zstd, found, error) ||
        !reef_frame_file_open(&file, found->process.path, REEF_EVENTS_SUFFIX, error))
        return false;
    while (reef_frame_file_next(&file)) {
        if (file.header.kind == REEF_FRAME_EVENTS || file.header.kind == REEF_FRAME_SAMPLES)
            add_frame(found, &file.header, file.offset, false);
        found->frames++;
    }
    found->damaged_spans += file.damaged_spans;
    found->process.stored_bytes += file.size;
    return reef_frame_file_close(&file, error);
}

// What all members need to know of a process's frames, and of a location's.
struct process_sums {
    uint64_t frames;
    uint64_t damaged_spans;
    uint64_t missing_frames;
    uint64_t first_ticks;
    uint64_t stored_bytes;
};

struct location_sums {
    uint64_t local_id;
    uint64_t first_ticks;
    uint64_t last_ticks;
    uint64_t last_event_ticks;
};

struct job {
    GPtrArray *found;
    struct reef_frame_shelf *shelf;
};

static bool put_sums(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                     GError **error)
{
    const struct job *job = context;
    struct reef_found_process *found = job->found->pdata[index];
    if (!index_process(reading->zstd, found, error))
        return false;
    found->process.is_readable = true;
    g_autoptr(GPtrArray) locations = reef_found_locations(found);
    reef_put_number(parcel, locations->len);
    for (guint i = 0; i < locations->len; i++) {
        struct reef_location *location = locations->pdata[i];
        struct location_sums sums = {location->local_id, UINT64_MAX, location->last_ticks,
                                     location->last_event_ticks};
        order_frames(found, reef_frame_places(&location->frames));
        set_samples_aside(job->shelf, found, location);
        if (location->frames.places->len > 0)
            sums.first_ticks = g_array_index(location->frames.places, struct reef_frame_place, 0).base_ticks;
        reef_shelve_frames(job->shelf, &location->frames);
        REEF_PUT(parcel, sums);
    }
    struct process_sums sums = {found->frames, found->damaged_spans, found->missing_frames,
                                found->first_ticks, found->process.stored_bytes};
    REEF_PUT(parcel, sums);
    return true;
}

static bool take_sums(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    (void)error;
    const struct job *job = context;
    struct reef_found_process *found = job->found->pdata[index];
    for (uint64_t count = reef_take_number(bytes); count > 0; count--) {
        struct location_sums sums;
        REEF_TAKE(bytes, sums);
        struct reef_location *location = reef_found_location(found, (uint32_t)sums.local_id);
        location->first_ticks = sums.first_ticks;
        location->last_ticks = sums.last_ticks;
        location->last_event_ticks = sums.last_event_ticks;
    }
    struct process_sums sums;
    REEF_TAKE(bytes, sums);
    found->frames = sums.frames;
    found->damaged_spans = sums.damaged_spans;
    found->missing_frames = sums.missing_frames;
    found->first_ticks = sums.first_ticks;
    found->process.stored_bytes = sums.stored_bytes;
    return true;
}

bool reef_index_frames(struct reef_loader *loader, GPtrArray *all, GError **error)
{
    // It is opened before the threads take descriptors of their own.
    struct job job = {all, &loader->trace->frame_shelf};
    job.shelf->file = reef_open_nameless_file();
    bool is_indexed = reef_relay(&(struct reef_relay){loader->trace, loader->threads, all->len, false, &job,
                                                      put_sums, take_sums, .opens_briefly = true},
                                 error);
    if (job.shelf->pages == 0)
        g_clear_pointer(&job.shelf->file, fclose);
    return is_indexed;
}
