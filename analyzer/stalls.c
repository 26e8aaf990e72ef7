#include "analyzer/stalls.h"

#include "analyzer/summary.h"

static const struct {
    const char *reason;
    const char *meaning;
} meanings[] = {
    {"selected", "not stalled: the warp issued an instruction"},
    {"not_selected", "ready, but another warp went first: there are enough warps"},
    {"long_scoreboard",
     "waiting for global or local memory: coalesce accesses, reuse data, or run more warps"},
    {"short_scoreboard", "waiting for shared memory or a special function: avoid bank conflicts"},
    {"barrier", "waiting at __syncthreads: even out the work before it, or use smaller blocks"},
    {"membar", "waiting at a memory fence: use fewer fences, or ones of smaller scope"},
    {"wait", "waiting for the previous instruction's result: unroll loops, or run more warps"},
    {"math_pipe_throttle", "an arithmetic unit is full: use cheaper operations or lower precision"},
    {"lg_throttle", "too many global or local accesses are queued: use wider loads, and avoid spills"},
    {"mio_throttle", "too many shared-memory or special instructions are queued: use fewer, wider ones"},
    {"tex_throttle", "too many texture or slow double-precision instructions are queued: use fewer"},
    {"branch_resolving", "waiting for a branch target: branch less, and keep a warp's threads together"},
    {"no_instructions", "waiting for instructions: the kernel is very short, or too large for their cache"},
    {"imc_miss", "waiting for constant memory: have a warp's threads read the same constant"},
    {"drain", "finished, but its writes have not: write less, or coalesced, at the kernel's end"},
    {"dispatch_stall", "held back by a conflict in the dispatcher: seldom worth a change"},
    {"sleeping", "asleep in __nanosleep, or yielding: sleep less, if others do not need the time"},
    {"warpgroup_arrive", "waiting for its warp group at a matrix instruction: even out their work"},
    {"gmma", "waiting for a matrix instruction: overlap it with other work"},
};

static const char *meaning_of(const char *reason)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (strcmp(meanings[i].reason, reason) == 0)
            return meanings[i].meaning;
    return "stalled for another reason, which Nsight Compute can explain";
}

static int by_weight(const void *left, const void *right)
{
    const struct reef_stall_share *a = left;
    const struct reef_stall_share *b = right;
    if (a->kernel_samples != b->kernel_samples)
        return reef_compare(b->kernel_samples, a->kernel_samples);
    if (a->region != b->region)
        return reef_compare(a->region, b->region);
    return a->samples != b->samples ? reef_compare(b->samples, a->samples) : strcmp(a->reason, b->reason);
}

GArray *reef_stall_shares(const struct reef_trace *trace, const uint32_t *namesakes)
{
    struct sum {
        struct reef_key key;
        struct reef_stall_share share;
    };
    g_autoptr(GHashTable) sums = reef_keyed_new(g_free);
    g_autofree uint64_t *kernel_samples = g_new0(uint64_t, trace->regions->len);
    for (guint i = 0; i < trace->stalls->len; i++) {
        const struct reef_stalls *stalls = &g_array_index(trace->stalls, struct reef_stalls, i);
        uint32_t region = namesakes ? namesakes[stalls->region] : stalls->region;
        struct sum *sum =
            reef_keyed_ensure(sums, REEF_KEY(region, REEF_WIDE((uintptr_t)stalls->reason)), sizeof *sum);
        sum->share = (struct reef_stall_share){
            .region = region, .reason = stalls->reason, .samples = sum->share.samples + stalls->samples};
        kernel_samples[region] += stalls->samples;
    }
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct reef_stall_share));
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (struct sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);) {
        sum->share.kernel_samples = kernel_samples[sum->share.region];
        sum->share.share = (double)sum->share.samples / (double)MAX(sum->share.kernel_samples, 1);
        g_array_append_val(shares, sum->share);
    }
    g_array_sort(shares, by_weight);
    return shares;
}

void reef_report_stalls(struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_NAME, "kernel"},      {"reason", REEF_COLUMN_WORD, "state"},
        {"samples", REEF_COLUMN_COUNT, "samples"}, {"share", REEF_COLUMN_SHARE, "share"},
        {"text", REEF_COLUMN_SENTENCE, "meaning"},
    };
    struct reef_table *table = reef_report_add(findings->report, "stalls", columns, G_N_ELEMENTS(columns));
    g_autofree uint32_t *namesakes = reef_region_namesakes(findings->trace);
    g_autoptr(GArray) shares = reef_stall_shares(findings->trace, namesakes);
    for (guint i = 0; i < shares->len; i++) {
        const struct reef_stall_share *share = &g_array_index(shares, struct reef_stall_share, i);
        REEF_ADD_ROW(table, REEF_T(reef_region_at(findings->trace, share->region)->name),
                     REEF_T(share->reason), REEF_N(share->samples), REEF_R(share->share),
                     REEF_T(meaning_of(share->reason)));
    }
}
