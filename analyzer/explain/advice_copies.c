// Advice on how data gets to the GPU and back.
#include "analyzer/explain/evidence.h"
#include "analyzer/words.h"
#include "archive/keyed.h"

enum { MANY_COPIES = 200, REPEATED = 3 };

// The calls that copy from one place in the source, and the copies that they made.
struct site {
    struct reef_key key;
    uint64_t calls_ns; // on the path
    uint64_t copies_ns;
    bool blocks;
};

struct copies {
    const struct reef_evidence *evidence;
    GHashTable *sites;
};

static struct site *site_of(const struct copies *copies, const struct reef_activity *activity)
{
    return reef_keyed_ensure(copies->sites, REEF_KEY(activity->key.site), sizeof(struct site));
}

// On the path: the copy, the gap before it, and its share of the calls that made it.
static uint64_t cost_of(const struct copies *copies, const struct reef_activity *copy)
{
    const struct reef_path_time *time = &copies->evidence->path[copy->id];
    const struct site *site = site_of(copies, copy);
    double share = site->copies_ns ? (double)copy->totals.time_ns / (double)site->copies_ns : 0;
    // Fewer copies need fewer turns, but faster ones do not.
    uint64_t turns_ns = copy->key.traits & REEF_TRAIT_LARGE ? 0 : time->turns_ns;
    return time->steady_ns + time->delay_ns + turns_ns + (uint64_t)(share * (double)site->calls_ns);
}

static struct reef_finding find(const struct copies *copies,
                                bool (*objects)(const struct copies *, const struct reef_activity *))
{
    struct reef_finding finding = {0};
    for (uint32_t i = 0; i < copies->evidence->count; i++) {
        const struct reef_activity *copy = copies->evidence->activities[i];
        if (copy->key.kind == REEF_ACTIVITY_COPY && !(copy->key.traits & REEF_TRAIT_FOR_MESSAGE) &&
            objects(copies, copy))
            reef_finding_add(&finding, copy, cost_of(copies, copy));
    }
    return finding;
}

// Moving data once costs less than any change to how it moves.
static bool crosses_often(const struct copies *copies, const struct reef_activity *copy)
{
    return reef_crosses_bus(copy) &&
           copy->totals.count >= REPEATED * (uint64_t)copies->evidence->story->ranks;
}

static bool is_small(const struct copies *copies, const struct reef_activity *copy)
{
    (void)copies;
    return !(copy->key.traits & REEF_TRAIT_LARGE);
}

static bool is_bulk(const struct copies *copies, const struct reef_activity *copy)
{
    return crosses_often(copies, copy) && !is_small(copies, copy);
}

static bool is_pageable(const struct copies *copies, const struct reef_activity *copy)
{
    return is_bulk(copies, copy) && copy->key.traits & REEF_TRAIT_PAGEABLE;
}

static bool blocks(const struct copies *copies, const struct reef_activity *copy)
{
    return is_bulk(copies, copy) && site_of(copies, copy)->blocks;
}

static void advise(const struct copies *copies, const char *rule, const struct reef_finding *finding,
                   const char *text)
{
    g_autofree char *count = reef_words_for_count(finding->totals.count);
    g_autofree char *size = reef_words_for_bytes(finding->totals.bytes / MAX(finding->totals.count, 1));
    reef_advise(copies->evidence, rule, finding->saving_ns, reef_place_of(finding->worst),
                "%s copies of %s on average %s", count, size, text);
}

// The path's time in calls that carry large messages or collectives, as far as their bytes were staged.
static uint64_t staged_transfer_time(const struct reef_evidence *evidence, uint64_t staged_bytes)
{
    uint64_t path_ns = 0;
    for (uint32_t i = 0; i < evidence->count; i++)
        if (evidence->activities[i]->on == REEF_ON_NETWORK && evidence->activities[i]->key.traits)
            path_ns += evidence->path[evidence->activities[i]->id].steady_ns;
    uint64_t bytes = reef_column_sum(evidence, "messages", "bytes") +
                     reef_column_sum(evidence, "collectives", "bytes_sent");
    return (uint64_t)((double)path_ns * MIN(1, (double)staged_bytes / (double)MAX(bytes, 1)));
}

// Between GPUs the message itself may also go far faster than between hosts.
static void advise_on_staging(const struct copies *copies)
{
    const struct reef_evidence *evidence = copies->evidence;
    struct reef_finding all = find(copies, crosses_often);
    uint64_t staged_bytes = reef_column_sum(evidence, "staging", "bytes");
    double share =
        MIN(1, (double)reef_column_sum(evidence, "staging", "copy_ns") / (double)MAX(all.totals.time_ns, 1));
    g_autofree char *count = reef_words_for_things(reef_column_sum(evidence, "staging", "count"), "transfer");
    g_autofree char *bytes = reef_words_for_bytes(staged_bytes);
    reef_advise(evidence, "staging",
                (uint64_t)(share * (double)all.saving_ns) + staged_transfer_time(evidence, staged_bytes),
                reef_place_of(all.worst),
                "In %s, %s go from the GPU to the host, through MPI, and to a GPU again. "
                "Hand the device's buffers to a CUDA-aware MPI, or to NCCL.",
                count, bytes);
}

// Overlap hides copies behind other work, so it saves no more than there is of that.
static void advise_on_blocking(const struct copies *copies)
{
    const struct reef_evidence *evidence = copies->evidence;
    struct reef_finding finding = find(copies, blocks);
    uint64_t other_ns = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *activity = evidence->activities[i];
        if (activity->key.kind == REEF_ACTIVITY_GPU_REGION || activity->key.kind == REEF_ACTIVITY_CODE)
            other_ns += evidence->path[activity->id].steady_ns;
    }
    finding.saving_ns = MIN(finding.saving_ns, other_ns);
    advise(copies, "blocking_copies", &finding,
           "block the host, and take turns with the other work. Use cudaMemcpyAsync from pinned memory on a "
           "stream of its own, so that they overlap it.");
}

// Kernels stand still while their faults are served, which takes far longer than moving the pages.
static void advise_on_migration(const struct reef_evidence *evidence)
{
    const struct reef_table *paging = reef_report_find(evidence->report, "unified_memory");
    const struct reef_table *regions = reef_report_find(evidence->report, "regions");
    uint64_t bounced = reef_column_sum(evidence, "unified_memory", "bounced_bytes");
    if (bounced == 0)
        return;
    uint64_t moved = reef_column_sum(evidence, "unified_memory", "to_device_bytes") +
                     reef_column_sum(evidence, "unified_memory", "to_host_bytes");
    uint64_t stalled_ns = 0;
    for (size_t row = 0; row < reef_table_rows(regions); row++)
        if (strcmp(reef_table_get(regions, row, "name").text, REEF_REGION_GPU_FAULTS) == 0)
            stalled_ns = reef_table_get(regions, row, "most_ns").number;
    size_t worst = 0;
    for (size_t row = 1; row < reef_table_rows(paging); row++)
        if (reef_table_get(paging, row, "bounced_bytes").number >
            reef_table_get(paging, worst, "bounced_bytes").number)
            worst = row;
    // The host's faults have no duration in the trace, and are taken to cost as much as the GPU's.
    uint64_t moving_ns = reef_column_sum(evidence, "unified_memory", "total_ns") / evidence->story->ranks;
    double saving_ns = (double)(2 * stalled_ns + moving_ns) * MIN(1, (double)bounced / (double)MAX(moved, 1));
    g_autofree char *pages =
        reef_words_for_bytes(reef_column_sum(evidence, "unified_memory", "bouncing_bytes"));
    g_autofree char *bytes = reef_words_for_bytes(bounced);
    reef_advise(evidence, "migration", MIN((uint64_t)saving_ns, evidence->work_ns),
                reef_table_get(paging, worst, "where").text,
                "%s of managed memory move back and forth between host and GPU, %s in all. Keep the work on "
                "this data on one side, or give each side a buffer of its own.",
                pages, bytes);
}

void reef_advise_on_copies(const struct reef_evidence *evidence)
{
    g_autoptr(GHashTable) sites = reef_keyed_new(g_free);
    const struct copies copies = {evidence, sites};
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *activity = evidence->activities[i];
        const struct reef_region *call = reef_call_of(evidence, activity);
        if (activity->key.kind == REEF_ACTIVITY_COPY)
            site_of(&copies, activity)->copies_ns += activity->totals.time_ns;
        if (!call || call->launching != REEF_LAUNCHES_TRANSFER)
            continue;
        site_of(&copies, activity)->calls_ns += reef_cost_of_call(evidence, activity);
        site_of(&copies, activity)->blocks |= evidence->story->habits[activity->key.region] & REEF_AWAITS_GPU;
    }
    struct reef_finding pageable = find(&copies, is_pageable);
    advise(
        &copies, "pageable_copies", &pageable,
        "use pageable memory, which the driver copies once more. Allocate it with cudaMallocHost, or pin it "
        "once with cudaHostRegister.");
    struct reef_finding small = find(&copies, is_small);
    if (small.totals.count >= MANY_COPIES)
        advise(&copies, "small_copies", &small,
               "cost more to start than to carry out. Gather them into one, or keep the data on the GPU.");
    advise_on_blocking(&copies);
    advise_on_staging(&copies);
    advise_on_migration(evidence);
}
