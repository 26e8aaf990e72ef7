// An archive's samples: OTF2's own, or the regions that an export of ours has made of them.
#include "archive/plain/source.h"

struct reader {
    const struct reef_plain *plain;
    const struct reef_plain_location *defined;
    const struct reef_clock *clock;
    struct reef_clock_piece piece;
    guint offset_piece;
    uint64_t end_ns;
    struct reef_cursor cursor;
    struct reef_sample sample;
    reef_sample_visitor *visit;
    void *context;
};

// Moves the sample on to the time of the latest event, and returns how far that is.
static uint64_t advance(struct reader *reader)
{
    uint64_t ticks =
        reef_plain_time(reader->plain, reader->defined, &reader->offset_piece, reader->cursor.ticks);
    uint64_t before = reader->sample.time_ns;
    reader->sample.time_ns =
        MAX(before, MIN(reef_clock_convert(reader->clock, &reader->piece, ticks), reader->end_ns));
    return reader->sample.time_ns - before;
}

// Each stretch with one stack is one sample.
static void read_regions(struct reader *reader)
{
    struct reef_sample *sample = &reader->sample;
    uint32_t depth = 0;
    for (struct reef_raw_event event; reef_cursor_next(&reader->cursor, &event);) {
        sample->weight_ns = advance(reader);
        sample->depth = MIN(depth, REEF_DEEPEST_STACK);
        if (depth > 0 && sample->weight_ns > 0) {
            reader->visit(reader->context, sample);
            sample->kept = sample->depth;
        }
        if (event.type == REEF_ENTER && depth++ < REEF_DEEPEST_STACK)
            sample->frames[depth - 1] = (struct reef_code_address){
                reader->plain->module, REEF_FUNCTION_ADDRESS(reef_unpack(&event.fields, 4))};
        depth -= event.type == REEF_LEAVE && depth > 0;
        sample->kept = MIN(sample->kept, depth);
    }
}

static void unwind(struct reader *reader, uint32_t context)
{
    struct reef_sample *sample = &reader->sample;
    uint32_t path[REEF_DEEPEST_STACK];
    for (sample->depth = 0; context != REEF_NONE && sample->depth < REEF_DEEPEST_STACK; sample->depth++) {
        path[sample->depth] = context;
        context = g_array_index(reader->plain->contexts, struct reef_plain_context, context).parent;
    }
    for (uint32_t level = 0; level < sample->depth; level++)
        sample->frames[level] = (struct reef_code_address){
            reader->plain->module, REEF_CONTEXT_ADDRESS(path[sample->depth - 1 - level])};
}

// A sample from a timer stands for its period, and any other for the time since the one before.
static void read_contexts(struct reader *reader)
{
    const struct reef_plain *plain = reader->plain;
    for (struct reef_raw_event event; reef_cursor_next(&reader->cursor, &event);) {
        if (event.type != REEF_CONTEXT_SAMPLE)
            continue;
        unwind(reader, reef_plain_id(plain, reader->defined, OTF2_MAPPING_CALLING_CONTEXT,
                                     reef_unpack(&event.fields, 4)));
        reef_unpack(&event.fields, 4);
        uint32_t timer = reef_plain_id(plain, reader->defined, OTF2_MAPPING_INTERRUPT_GENERATOR,
                                       reef_unpack(&event.fields, 4));
        uint64_t period_ns = timer == REEF_NONE ? 0 : g_array_index(plain->sample_weights, uint64_t, timer);
        uint64_t passed_ns = advance(reader);
        reader->sample.weight_ns = period_ns ? period_ns : passed_ns;
        if (reader->sample.depth > 0 && !event.fields.failed)
            reader->visit(reader->context, &reader->sample);
    }
}

void reef_plain_read_samples(struct reef_reading *reading, uint32_t location, reef_sample_visitor *visit,
                             void *context)
{
    const struct reef_trace *trace = reading->trace;
    const struct reef_plain_location *thread = reef_plain_location_at(trace->plain, location);
    const struct reef_process *process = reef_process_at(trace, reef_location_at(trace, location)->process);
    g_autofree struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.plain = trace->plain,
                              .defined = thread->samples ? thread->samples : thread,
                              .clock = reef_node_at(trace, process->node)->clock,
                              .end_ns = process->end_ns,
                              .sample.time_ns = reef_location_at(trace, location)->begin_ns,
                              .visit = visit,
                              .context = context};
    reef_cursor_start(&reader->cursor, reading->store, &trace->plain->files, reader->defined->events);
    if (thread->samples)
        read_regions(reader);
    else
        read_contexts(reader);
    reef_cursor_stop(&reader->cursor);
}
