// The losses that follow from how a process ended and from what its files lack.
#include "archive/frame_merge.h"
#include "archive/load.h"

#define DAMAGED_FRAMES "frames of events are cut, damaged or missing"
#define OVERWRITTEN_FRAMES "older frames made room for newer ones, as --keep last asks"

static void add(struct reef_loader *loader, const struct reef_process *process, const char *kind,
                uint64_t count, const char *text, bool spoils)
{
    reef_loader_add_loss(
        loader, (struct reef_loss){process->rank, kind, count, text, spoils && process->rank != REEF_NONE});
}

static void report_ending(struct reef_loader *loader, const struct reef_process *process)
{
    const struct reef_status *status = &process->status;
    bool spoils = !(status->stages & REEF_STAGE_MPI_FINALIZED);
    int code = (int)status->exit_status;
    g_autofree char *text = NULL;
    switch (process->ending) {
    case REEF_ENDED_WELL:
        break;
    case REEF_ENDED_WITHOUT_FINALIZE:
        text = g_strdup_printf("exited with status %d, without MPI_Finalize", code);
        add(loader, process, "no_finalize", 1, text, true);
        break;
    case REEF_ENDED_BY_ABORT:
        text = g_strdup_printf("called MPI_Abort with error code %d", code);
        add(loader, process, "aborted", 1, text, true);
        break;
    case REEF_ENDED_BY_SIGNAL:
        text = g_strdup_printf("ended by signal %d (%s)", code, g_strsignal(code));
        add(loader, process, "signal", 1, text, spoils);
        break;
    case REEF_ENDED_BY_EXEC:
        add(loader, process, "exec", 1, "replaced itself with another program", spoils);
        break;
    case REEF_ENDED_UNSEEN:
        add(loader, process, "killed", 1,
            "ended without warning: by SIGKILL, a crash, or the loss of its node", spoils);
        break;
    case REEF_STILL_RUNNING:
        add(loader, process, "running", 1, "is still running; this is its trace so far", spoils);
        break;
    }
}

static void report_unflushed(struct reef_loader *loader, const struct reef_process *process)
{
    uint64_t stages = process->status.stages;
    // A wrapper around a rank is meant to end by exec.
    bool is_wrapper = process->rank == REEF_NONE && process->ending == REEF_ENDED_BY_EXEC;
    if ((stages & REEF_STAGE_MIRRORED) && !(stages & REEF_STAGE_EXITED) && !is_wrapper)
        add(loader, process, "buffers_on_node", 1,
            "kept its buffers on the node, so up to its last 2 seconds of events may be missing",
            !(stages & REEF_STAGE_MPI_FINALIZED));
    if ((stages & REEF_STAGE_GPU_STARTED) && !(stages & REEF_STAGE_GPU_FLUSHED))
        add(loader, process, "gpu_unflushed", 1,
            "did not exit in order, so GPU work may be missing: that of its last second, and any that was "
            "launched after work that never finished",
            true);
}

static void report_missing_frames(struct reef_loader *loader, struct reef_found_process *found)
{
    struct reef_process *process = &found->process;
    const struct reef_status *status = &process->status;
    uint64_t unwritten = status->events_unwritten;
    if (status->stages & REEF_STAGE_SIZE_LIMITED)
        add(loader, process, "size_limit", unwritten, "later events were dropped to keep within --max-size",
            true);
    else
        add(loader, process, "unwritten_events", unwritten,
            "events could not be written to the trace's files", true);

    uint64_t vanished = status->frames_written > found->frames ? status->frames_written - found->frames : 0;
    // A frame that was never written leaves a gap too, and is counted above.
    uint64_t missing = MAX(vanished, unwritten ? 0 : found->missing_frames);
    bool recycled = status->stages & REEF_STAGE_RECYCLED;
    if (recycled)
        add(loader, process, "overwritten", missing, OVERWRITTEN_FRAMES, true);
    else
        add(loader, process, "damaged_frames", MAX(missing, found->damaged_spans), DAMAGED_FRAMES, true);

    process->may_lack_tail = unwritten > 0 || (vanished > found->missing_frames && !recycled);
    if (unwritten || missing || found->damaged_spans)
        process->loss_effects |= REEF_LOSS_HOLES;
}

void reef_report_process_losses(struct reef_loader *loader, struct reef_found_process *found)
{
    // Scripts and tools around the ranks end in all sorts of ways, and take no events with them.
    if (found->process.rank != REEF_NONE)
        report_ending(loader, &found->process);
    report_unflushed(loader, &found->process);
    report_missing_frames(loader, found);
}

void reef_report_missing_ranks(struct reef_loader *loader)
{
    enum { LONGEST_LIST = 120 };
    const struct reef_trace *trace = loader->trace;
    g_autoptr(GString) text = g_string_new("no trace from rank");
    uint64_t missing = 0;
    uint32_t expected = 0;
    for (guint i = 0; i <= trace->processes->len && expected < trace->ranks; i++) {
        uint32_t rank =
            i < trace->processes->len ? MIN(reef_process_at(trace, i)->rank, trace->ranks) : trace->ranks;
        if (rank > expected && text->len < LONGEST_LIST) {
            g_string_append_printf(text, "%s%u", missing ? "," : " ", expected);
            if (rank > expected + 1)
                g_string_append_printf(text, "-%u", rank - 1);
        } else if (rank > expected && !g_str_has_suffix(text->str, "...")) {
            g_string_append(text, ",...");
        }
        missing += rank - expected;
        expected = rank + 1;
    }
    reef_loader_add_loss(loader, (struct reef_loss){REEF_NONE, "missing_ranks", missing, text->str, true});
}

GArray *reef_all_losses(const struct reef_trace *trace, const struct reef_damage *damage)
{
    GArray *losses = g_array_new(FALSE, FALSE, sizeof(struct reef_loss));
    g_array_append_vals(losses, trace->losses->data, trace->losses->len);
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        uint32_t rank = process->rank;
        bool is_rank = rank != REEF_NONE;
        // A flight recorder that is still running takes frames away from under the reader.
        bool recycles = process->ending == REEF_STILL_RUNNING && process->status.stages & REEF_STAGE_RECYCLED;
        const struct reef_loss found[] = {
            {rank, recycles ? "overwritten" : "damaged_frames", damage[i].frames,
             recycles ? OVERWRITTEN_FRAMES : DAMAGED_FRAMES, is_rank},
            {rank, "unknown_records", damage[i].unknown, "records of a later version were stepped over",
             false},
            {rank, "undefined_records", damage[i].undefined,
             "records are left out, because they lack a definition", is_rank},
            {rank, "misplaced_events", damage[i].misplaced,
             "events were moved or left out to keep times and calls in order", false},
            {rank, "unclosed_regions", damage[i].unclosed,
             "regions are never left, and end with their callers or their threads", false},
            {rank, "unrecorded_collectives", damage[i].bare_collectives,
             "collective calls lack the records of their operation, and count as regions only", false},
        };
        for (size_t kind = 0; kind < G_N_ELEMENTS(found); kind++)
            if (found[kind].count > 0)
                g_array_append_val(losses, found[kind]);
    }
    return losses;
}
