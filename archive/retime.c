#include "archive/retime.h"

#include "archive/sampling.h"

static void keep_start(struct reef_trace *trace, const GPtrArray *all)
{
    int64_t before = INT64_MAX;
    int64_t after = INT64_MAX;
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        int64_t begin_ns = (int64_t)process->begin_ns;
        before = MIN(before, begin_ns);
        after = MIN(after, begin_ns + reef_shift_by(all->pdata[process->node], process->begin_ns));
    }
    for (guint node = 0; node < all->len; node++) {
        GArray *shifts = all->pdata[node];
        for (guint i = 0; i < shifts->len; i++)
            g_array_index(shifts, struct reef_shift, i).by_ns += before - after;
    }
    // An archive may not say when it was recorded.
    if (trace->origin_ns != 0)
        trace->origin_ns += (uint64_t)(after - before);
}

static void retime_process(const struct reef_trace *trace, struct reef_process *process, const GArray *shifts)
{
    reef_shift(shifts, &process->begin_ns);
    reef_shift(shifts, &process->end_ns);
    for (uint32_t i = 0; i < process->location_count; i++) {
        struct reef_location *location = reef_location_at(trace, process->first_location + i);
        reef_shift(shifts, &location->begin_ns);
        reef_shift(shifts, &location->end_ns);
    }
    for (guint i = 0; process->unrecorded && i < process->unrecorded->len; i++)
        reef_shift(shifts, &g_array_index(process->unrecorded, struct reef_unrecorded_messages, i).before_ns);
    reef_sampling_retime(&process->sampling, shifts);
}

void reef_retime(struct reef_trace *trace, const GPtrArray *shifts)
{
    keep_start(trace, shifts);
    for (guint node = 0; node < trace->nodes->len; node++)
        reef_clock_set_shifts(reef_node_at(trace, node)->clock, shifts->pdata[node]);
    trace->duration_ns = 0;
    for (guint i = 0; i < trace->processes->len; i++) {
        struct reef_process *process = reef_process_at(trace, i);
        retime_process(trace, process, shifts->pdata[process->node]);
        trace->duration_ns = MAX(trace->duration_ns, process->end_ns);
    }
    for (guint i = 0; i < trace->sites->len; i++) {
        struct reef_call_site *site = reef_site_at(trace, i);
        if (site->process < trace->processes->len)
            reef_shift(shifts->pdata[reef_process_at(trace, site->process)->node], &site->time_ns);
    }
}
