#include "api/handles.h"

#include "analyzer/clocks/correct.h"

reeftrace_trace *reeftrace_open(const char *path, char **error)
{
    g_autoptr(GError) failure = NULL;
    struct reef_trace *trace = reef_trace_open(path ? path : "", &failure);
    if (trace)
        reef_correct_clocks(trace, 1);
    if (trace && !reef_take_failure(trace->failure, &failure))
        g_clear_pointer(&trace, reef_trace_free);
    if (error)
        *error = trace ? NULL : strdup(failure->message);
    if (!trace)
        return NULL;
    reeftrace_trace *handle = g_new(reeftrace_trace, 1);
    handle->trace = trace;
    return handle;
}

void reeftrace_close(reeftrace_trace *trace)
{
    if (trace)
        reef_trace_free(trace->trace);
    g_free(trace);
}

const char *reeftrace_failure(const reeftrace_trace *trace)
{
    return trace->trace->failure->message;
}

int64_t reeftrace_ranks(const reeftrace_trace *trace)
{
    return trace->trace->ranks;
}

int64_t reeftrace_duration_ns(const reeftrace_trace *trace)
{
    return reef_public_amount(trace->trace->duration_ns);
}

int64_t reeftrace_locations(const reeftrace_trace *trace)
{
    return trace->trace->locations->len;
}

// NULL if there is no such location.
static const struct reef_process *process_of(const reeftrace_trace *trace, int64_t location)
{
    if (location < 0 || location >= reeftrace_locations(trace))
        return NULL;
    return reef_process_at(trace->trace, reef_location_at(trace->trace, (uint64_t)location)->process);
}

reeftrace_location_kind reeftrace_location_is(const reeftrace_trace *trace, int64_t location)
{
    if (!process_of(trace, location))
        return REEFTRACE_LOCATION_OTHER;
    enum reef_location_kind kind = reef_location_at(trace->trace, (uint64_t)location)->kind;
    return kind == REEF_LOCATION_THREAD   ? REEFTRACE_LOCATION_THREAD
           : kind == REEF_LOCATION_STREAM ? REEFTRACE_LOCATION_GPU_STREAM
                                          : REEFTRACE_LOCATION_OTHER;
}

int64_t reeftrace_location_rank(const reeftrace_trace *trace, int64_t location)
{
    const struct reef_process *process = process_of(trace, location);
    return process ? reef_public_id(process->rank) : REEFTRACE_NONE;
}

const char *reeftrace_location_host(const reeftrace_trace *trace, int64_t location)
{
    const struct reef_process *process = process_of(trace, location);
    return process ? reef_node_at(trace->trace, process->node)->host : NULL;
}
