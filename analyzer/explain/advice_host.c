// Advice on what the host does while its GPU waits.
#include "analyzer/explain/evidence.h"
#include "analyzer/words.h"
#include "symbols/call_sites.h"

enum { MANY_SYNCHRONISATIONS = 10, MANY_FREES = 10, MANY_LAUNCHES = 500, SHORT_KERNEL_NS = 25000 };

static void advise_on_synchronisation(const struct reef_evidence *evidence)
{
    struct reef_finding finding = {0};
    uint64_t count = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_path_time *time = &evidence->path[evidence->activities[i]->id];
        reef_finding_add(&finding, evidence->activities[i], time->needless_ns);
        count += time->needless_count;
    }
    // With managed memory the host may read results that no copy shows.
    if (!finding.worst || count < MANY_SYNCHRONISATIONS ||
        reef_column_sum(evidence, "unified_memory", "to_host_bytes") > 0)
        return;
    g_autofree char *times = reef_words_for_things(count, "time");
    reef_advise(
        evidence, "needless_sync", finding.saving_ns, reef_place_of(finding.worst),
        "%s empties the GPU %s on the critical path, only for more work to be launched. A stream keeps "
        "its order without it: synchronise just where the host needs a result.",
        finding.worst->name, times);
}

static bool contains_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static void advise_on_allocation(const struct reef_evidence *evidence)
{
    static const char *const taking[] = {"Malloc", "Alloc", "HostRegister", NULL};
    static const char *const freeing[] = {"Free", "HostUnregister", NULL};
    struct reef_finding finding = {0};
    uint64_t frees = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *activity = evidence->activities[i];
        const struct reef_region *call = reef_call_of(evidence, activity);
        if (!call || call->family != REEF_FAMILY_CUDA_CALL || strstr(call->name, "Async"))
            continue;
        if (contains_any(call->name, taking) || contains_any(call->name, freeing))
            reef_finding_add(&finding, activity,
                             reef_cost_of_call(evidence, activity) + evidence->path[activity->id].restart_ns);
        if (contains_any(call->name, freeing) && evidence->path[activity->id].steady_ns > 0)
            frees += activity->totals.count;
    }
    g_autofree char *calls = reef_words_for_things(finding.totals.count, "call");
    if (finding.worst && frees >= MANY_FREES)
        reef_advise(
            evidence, "allocation_in_loop", finding.saving_ns, reef_place_of(finding.worst),
            "%s allocate and free CUDA's memory, %s the longest, between the GPU's work. Allocate once "
            "before the loop, or from a pool with cudaMallocAsync.",
            calls, finding.worst->name);
}

static bool is_launched_alone(const struct reef_trace *trace, const struct reef_activity *work)
{
    return work->key.kind == REEF_ACTIVITY_GPU_REGION && !(work->key.traits & REEF_TRAIT_IN_GRAPH) &&
           reef_region_at(trace, work->key.region)->family == REEF_FAMILY_KERNEL;
}

static void advise_on_launches(const struct reef_evidence *evidence)
{
    struct reef_finding kernels = {0};
    struct reef_finding calls = {0};
    uint64_t launches = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *activity = evidence->activities[i];
        const struct reef_region *call = reef_call_of(evidence, activity);
        if (call && call->launching == REEF_LAUNCHES_KERNEL)
            reef_finding_add(&calls, activity, reef_cost_of_call(evidence, activity));
        if (!is_launched_alone(evidence->story->trace, activity))
            continue;
        launches += activity->totals.count;
        if (activity->totals.time_ns <= activity->totals.count * SHORT_KERNEL_NS)
            reef_finding_add(&kernels, activity, evidence->path[activity->id].delay_ns);
    }
    if (kernels.totals.count < MANY_LAUNCHES)
        return;
    double share = (double)kernels.totals.count / (double)launches;
    g_autofree char *count = reef_words_for_things(kernels.totals.count, "kernel");
    g_autofree char *length = reef_words_for_time(kernels.totals.time_ns / kernels.totals.count);
    reef_advise(evidence, "launch_bound", kernels.saving_ns + (uint64_t)(share * (double)calls.saving_ns),
                reef_place_of(calls.saving_ns > kernels.saving_ns ? calls.worst : kernels.worst),
                "%s run for only %s on average, and the GPU waits for their launches. Capture the loop as a "
                "CUDA graph, or fuse its kernels.",
                count, length);
}

// Its hottest loop, or else the function itself.
static char *place_of_loop(const struct reef_evidence *evidence, const struct reef_activity *code)
{
    const struct reef_table *loops = reef_report_find(evidence->report, "hot_loops");
    for (size_t row = 0; code->key.function && row < reef_table_rows(loops); row++) {
        uint64_t line = reef_table_get(loops, row, "line").number;
        if (line == REEF_NULL ||
            strcmp(reef_table_get(loops, row, "function").text, code->key.function->name) != 0)
            continue;
        return reef_words_for_line(&(struct reef_source_line){
            code->key.function, reef_table_get(loops, row, "file").text, (uint32_t)line, 0});
    }
    return g_strdup(reef_place_of(code));
}

static bool is_python(const struct reef_activity *code)
{
    return code->key.function && strcmp(code->key.function->name, REEF_PYTHON) == 0;
}

// Not the regions of a runtime, such as OpenACC's.
static bool is_programs(const struct reef_trace *trace, const struct reef_activity *code)
{
    if (code->key.kind != REEF_ACTIVITY_CODE || code->key.function)
        return code->key.function && (code->key.function->name[0] != '(' || is_python(code));
    return code->key.region != REEF_NONE &&
           reef_region_at(trace, code->key.region)->family != REEF_FAMILY_UNKNOWN;
}

// Code before the first GPU work or after the last counts only if it is most of the run, and samples show
// that it is not CUDA or Python starting.
static struct reef_finding find_cpu_code(const struct reef_evidence *evidence, bool counts_outside)
{
    enum { SHORTEST_LOOP_NS = 20000 };
    struct reef_finding finding = {0};
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *code = evidence->activities[i];
        const struct reef_path_time *time = &evidence->path[code->id];
        bool counts_all = counts_outside && code->key.function && !is_python(code);
        uint64_t saving_ns = time->idle_ns + (counts_all ? time->all_ns - time->steady_ns : 0);
        if (is_programs(evidence->story->trace, code) && saving_ns > time->visits * SHORTEST_LOOP_NS)
            reef_finding_add(&finding, code, saving_ns);
    }
    return finding;
}

static void advise_on_cpu_code(const struct reef_evidence *evidence)
{
    struct reef_stretch working = reef_working_time(evidence->story);
    struct reef_finding code = find_cpu_code(evidence, false);
    struct reef_finding all = find_cpu_code(evidence, true);
    if (all.saving_ns - code.saving_ns >= (working.end_ns - working.begin_ns) / 2)
        code = all;
    // Many small pieces are no loop to move.
    if (!code.worst || !reef_is_worth_advice(evidence, 2 * code.worst_ns))
        return;
    g_autofree char *name =
        reef_brief_name(code.worst->key.function ? code.worst->key.function->name : code.worst->name);
    g_autofree char *where = is_python(code.worst) ? g_strdup("") : place_of_loop(evidence, code.worst);
    const char *remedy = is_python(code.worst) ? "Importing and compiling cost that once. In a loop, give "
                                                 "each call more work, or replay it as a CUDA graph."
                                               : "Move this work into a kernel, or do it while one runs.";
    reef_advise(evidence, "hot_cpu_loop", code.saving_ns, where,
                "The CPU computes while the GPU idles, %.0f%% of that time in %s. %s",
                100 * (double)code.worst_ns / (double)code.saving_ns, name, remedy);
}

void reef_advise_on_host(const struct reef_evidence *evidence)
{
    if (reef_table_rows(reef_report_find(evidence->report, "gpus")) == 0)
        return;
    advise_on_synchronisation(evidence);
    advise_on_allocation(evidence);
    advise_on_launches(evidence);
    advise_on_cpu_code(evidence);
}
