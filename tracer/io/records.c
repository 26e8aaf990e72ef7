// A small call is written with numbers of full width. Later calls of its kind add to those in place, and
// lengthen it by their own time. So counts, bytes and times are right at any instant, and only the moments
// within a run are not.
#include "tracer/io/records.h"

#include "tracer/core/process.h"

#include <otf2/OTF2_Events.h>

enum { SMALL_BYTES = 4096, KINDS_IN_A_RUN = 8, QUICK_TICKS = 1 << 16, RUN_TICKS = 1 << 24 };

static const OTF2_IoOperationMode modes[REEF_IO_CALL_COUNT] = {
#define X(name, mode) OTF2_IO_OPERATION_MODE_##mode,
    REEF_IO_CALLS(X)
#undef X
};

struct kind {
    uint32_t region;
    uint32_t file;
    uint32_t *duration;
    uint8_t *asked;
    uint8_t *parts;
    uint8_t *bytes;
    uint8_t *calls;
};

// A run goes on as long as the block looks as it was left.
static REEF_THREAD_LOCAL struct run {
    uint64_t fill;
    uint32_t generation;
    uint32_t epoch;
    uint64_t first_ticks;
    unsigned kind_count;
    struct kind kinds[KINDS_IN_A_RUN];
} run;

static uint32_t generation_of(const struct reef_block *block)
{
    return atomic_load_explicit(&block->generation, memory_order_relaxed);
}

static void add_to(uint8_t *field, uint64_t amount)
{
    uint64_t value;
    memcpy(&value, field, sizeof value);
    value += amount;
    memcpy(field, &value, sizeof value);
}

// Follows a number that was written as UINT64_MAX, to take its full width.
static uint8_t *make_patchable(struct reef_pen *pen, uint64_t value)
{
    return memcpy(pen->record - sizeof value, &value, sizeof value);
}

static uint8_t *write_patchable(struct reef_pen *pen, uint64_t value)
{
    reef_pen_number(pen, UINT64_MAX);
    return make_patchable(pen, value);
}

static uint8_t *write_patchable_count(struct reef_pen *pen, enum reef_attribute_id id)
{
    reef_pen_one_attribute(pen, id, UINT64_MAX);
    return make_patchable(pen, 1);
}

// Only a call that has succeeded vouches for its vector.
static uint64_t bytes_asked(const struct reef_io_request *request, bool has_succeeded)
{
    if (!request->vector)
        return request->size;
    uint64_t sum = 0;
    for (size_t i = 0; has_succeeded && i < request->size; i++)
        sum += request->vector[i].iov_len;
    return has_succeeded ? sum : OTF2_UNDEFINED_UINT64;
}

static void write_start(const struct reef_io_transfer *transfer, struct reef_pen *pen, uint64_t asked)
{
    reef_pen_stamp(pen, transfer->began_ticks);
    reef_pen_short_record(pen, REEF_ENTER, transfer->region);
    if (transfer->request->offset != REEF_AT_POINTER)
        reef_pen_one_attribute(pen, REEF_ATTRIBUTE_OFFSET, (uint64_t)transfer->request->offset);
    REEF_WRITE(pen, REEF_IO_OPERATION_BEGIN, transfer->file, modes[transfer->request->call],
               OTF2_IO_OPERATION_FLAG_NONE, asked, transfer->id);
}

void reef_io_write_start(struct reef_io_transfer *transfer)
{
    struct reef_pen pen = reef_pen_open(transfer->thread->buffer.block);
    transfer->generation = generation_of(pen.block);
    transfer->fill_before = reef_pen_fill(&pen);
    transfer->ticks_before = pen.block->last_ticks;
    write_start(transfer, &pen, bytes_asked(transfer->request, false));
    transfer->offered_fill = reef_pen_fill(&pen);
    reef_pen_offer(&pen);
}

static struct reef_pen take_back_start(const struct reef_io_transfer *transfer)
{
    struct reef_pen pen = reef_pen_rewind(transfer->thread->buffer.block, transfer->fill_before);
    pen.block->last_ticks = transfer->ticks_before;
    return pen;
}

static void write_end(const struct reef_io_transfer *transfer, struct reef_pen *pen,
                      const struct reef_io_outcome *outcome)
{
    reef_pen_stamp(pen, outcome->ticks);
    if (outcome->error) {
        REEF_WRITE(pen, REEF_IO_OPERATION_CANCELLED, transfer->file, transfer->id);
        reef_pen_one_attribute(pen, REEF_ATTRIBUTE_RESULT, (uint32_t)outcome->error);
    } else {
        if (modes[transfer->request->call] == OTF2_IO_OPERATION_MODE_FLUSH)
            reef_pen_one_attribute(pen, REEF_ATTRIBUTE_PARTS, 0);
        REEF_WRITE(pen, REEF_IO_OPERATION_COMPLETE, transfer->file, outcome->bytes, transfer->id);
    }
    reef_pen_short_record(pen, REEF_LEAVE, transfer->region);
}

static void write_small_call(const struct reef_io_transfer *transfer, struct reef_pen *pen,
                             const struct reef_io_outcome *outcome, struct kind *kind)
{
    *kind = (struct kind){.region = transfer->region, .file = transfer->file};
    reef_pen_stamp(pen, transfer->began_ticks);
    reef_pen_short_record(pen, REEF_ENTER, transfer->region);
    uint8_t *fields = reef_pen_begin(pen, REEF_IO_OPERATION_BEGIN);
    reef_pen_number(pen, transfer->file);
    reef_pen_byte(pen, modes[transfer->request->call]);
    reef_pen_number(pen, OTF2_IO_OPERATION_FLAG_NONE);
    kind->asked = write_patchable(pen, bytes_asked(transfer->request, true));
    reef_pen_number(pen, transfer->id);
    reef_pen_end(pen, fields);

    kind->duration = reef_pen_next_stamp(pen);
    reef_pen_stamp(pen, outcome->ticks);
    kind->parts = write_patchable_count(pen, REEF_ATTRIBUTE_PARTS);
    fields = reef_pen_begin(pen, REEF_IO_OPERATION_COMPLETE);
    reef_pen_number(pen, transfer->file);
    kind->bytes = write_patchable(pen, outcome->bytes);
    reef_pen_number(pen, transfer->id);
    reef_pen_end(pen, fields);
    kind->calls = write_patchable_count(pen, REEF_ATTRIBUTE_CALLS);
    reef_pen_short_record(pen, REEF_LEAVE, transfer->region);
}

static void add_to_run(const struct reef_io_transfer *transfer, struct reef_pen *pen,
                       const struct reef_io_outcome *outcome)
{
    bool goes_on = run.fill == transfer->fill_before && run.generation == transfer->generation &&
                   run.epoch == reef_trace_epoch && outcome->ticks - run.first_ticks < RUN_TICKS;
    for (struct kind *kind = run.kinds; goes_on && kind < run.kinds + run.kind_count; kind++) {
        if (kind->region != transfer->region || kind->file != transfer->file)
            continue;
        *kind->duration += (uint32_t)(outcome->ticks - transfer->began_ticks);
        pen->block->last_ticks += outcome->ticks - transfer->began_ticks;
        add_to(kind->asked, bytes_asked(transfer->request, true));
        add_to(kind->parts, 1);
        add_to(kind->bytes, outcome->bytes);
        add_to(kind->calls, 1);
        return;
    }
    if (!goes_on || run.kind_count == KINDS_IN_A_RUN) {
        run.generation = transfer->generation;
        run.epoch = reef_trace_epoch;
        run.first_ticks = transfer->began_ticks;
        run.kind_count = 0;
    }
    write_small_call(transfer, pen, outcome, &run.kinds[run.kind_count++]);
    run.fill = reef_pen_fill(pen);
}

void reef_io_write_end(const struct reef_io_transfer *transfer, const struct reef_io_outcome *outcome)
{
    struct reef_pen pen = reef_pen_open(transfer->thread->buffer.block);
    // Whatever a signal handler has recorded meanwhile has made the start permanent.
    bool may_rewrite = !outcome->error && reef_pen_fill(&pen) == transfer->offered_fill &&
                       generation_of(pen.block) == transfer->generation;
    bool is_small = outcome->bytes < SMALL_BYTES && outcome->ticks - transfer->began_ticks < QUICK_TICKS &&
                    modes[transfer->request->call] != OTF2_IO_OPERATION_MODE_FLUSH;
    if (may_rewrite && is_small) {
        pen = take_back_start(transfer);
        add_to_run(transfer, &pen, outcome);
    } else {
        if (may_rewrite && transfer->request->vector) {
            pen = take_back_start(transfer);
            write_start(transfer, &pen, bytes_asked(transfer->request, true));
        }
        write_end(transfer, &pen, outcome);
    }
    reef_pen_commit(&pen);
}
