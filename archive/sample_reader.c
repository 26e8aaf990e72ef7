#include "archive/sample_reader.h"

#include "archive/plain/source.h"
#include "archive/sample_block.h"

// About a week. Sums of such weights cannot overflow in any trace that fits on a disk today.
#define HEAVIEST_SAMPLE_US (1ULL << 39)

struct reader {
    const struct reef_process *process;
    const struct reef_clock *clock;
    struct reef_clock_piece piece;
    reef_sample_visitor *visit;
    void *context;
    struct reef_raw_sample raw;
    struct reef_sample sample;
    uint8_t expanded[REEF_MAX_EVENT_FRAME];
};

struct reef_code_address reef_code_address_of(const struct reef_process *process, uint64_t address,
                                              uint64_t time_ns)
{
    const struct reef_load *load = reef_load_holding(&process->sampling, address, time_ns);
    return (struct reef_code_address){load ? load->module : NULL, load ? address - load->bias : 0};
}

static bool read_frame(struct reader *reader, const struct reef_frame_header *header)
{
    struct reef_raw_sample *raw = &reader->raw;
    struct reef_sample *sample = &reader->sample;
    raw->ticks = header->base_ticks;
    raw->stack.depth = 0;
    struct reef_bytes bytes = {reader->expanded, reader->expanded + header->expanded_size, false};
    while (reef_bytes_left(&bytes) > 0) {
        if (!reef_sample_decode(&bytes, raw) || raw->weight_us > HEAVIEST_SAMPLE_US)
            return false;
        uint64_t time_ns = reef_clock_convert(reader->clock, &reader->piece, raw->ticks);
        sample->time_ns = MAX(sample->time_ns, MIN(time_ns, reader->process->end_ns));
        sample->weight_ns = raw->weight_us * 1000;
        sample->depth = raw->stack.depth;
        sample->kept = reader->process->sampling.reuses_addresses ? 0 : raw->kept;
        for (uint32_t level = sample->kept; level < sample->depth; level++)
            sample->frames[level] = reef_code_address_of(
                reader->process, raw->stack.addresses[sample->depth - 1 - level], time_ns);
        reader->visit(reader->context, sample);
    }
    return true;
}

bool reef_may_have_samples(const struct reef_trace *trace, uint32_t location)
{
    if (trace->plain)
        return reef_plain_location_at(trace->plain, location)->samples ||
               (trace->plain->sample_weights->len > 0 &&
                reef_location_at(trace, location)->kind == REEF_LOCATION_THREAD);
    const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, location);
    return thread && reef_frame_count(&thread->frames) > 0;
}

void reef_read_samples(struct reef_reading *reading, uint32_t location, struct reef_damage *damage,
                       reef_sample_visitor *visit, void *context)
{
    const struct reef_trace *trace = reading->trace;
    if (!reef_may_have_samples(trace, location))
        return;
    if (trace->plain) {
        reef_plain_read_samples(reading, location, visit, context);
        return;
    }
    const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, location);
    g_autofree struct reader *reader = g_new0(struct reader, 1);
    reader->process = reef_process_at(trace, reef_location_at(trace, location)->process);
    reader->clock = reef_node_at(trace, reader->process->node)->clock;
    reader->visit = visit;
    reader->context = context;
    struct reef_frame_cursor frames = {&trace->frame_shelf, .list = &thread->frames};
    for (guint i = 0; i < reef_frame_count(frames.list); i++) {
        struct reef_frame_place place = reef_frame_at(&frames, i);
        struct reef_frame_header header;
        const uint8_t *payload =
            reef_reading_fetch(reading, reef_location_at(trace, location), &place, &header);
        if (!payload || header.kind != REEF_FRAME_SAMPLES ||
            !reef_frame_expand(reading->zstd, &header, payload, reader->expanded) ||
            !read_frame(reader, &header))
            damage->frames++;
    }
}
