// Advice on imbalance and on small messages.
#include "analyzer/explain/evidence.h"
#include "analyzer/words.h"

enum {
    MANY_MESSAGES = 1000,
    LONGEST_LATENCY_NS = 20000, // more than this for a message is a rank without a core
};

// The waits in MPI that go back to one name, summed over ranks.
struct caused {
    uint64_t wait_ns;
    size_t row; // the largest in `wait_causes`
};

static GHashTable *waits_by_cause(const struct reef_table *causes)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t row = 0; row < reef_table_rows(causes); row++) {
        const char *name = reef_table_get(causes, row, "cause").text;
        if (g_str_has_prefix(reef_table_get(causes, row, "kind").text, "gpu_") ||
            g_str_has_prefix(reef_table_get(causes, row, "region").text, "MPI_Init"))
            continue;
        struct caused *caused = g_hash_table_lookup(by_name, name);
        if (!caused) {
            caused = g_new(struct caused, 1);
            *caused = (struct caused){0, row};
            g_hash_table_insert(by_name, (void *)name, caused);
        }
        caused->wait_ns += reef_table_get(causes, row, "wait_ns").number;
    }
    return by_name;
}

// On a GPU that ranks share, all their kernels lie on the path, however even they are.
static uint64_t kernel_excess(const struct reef_evidence *evidence, const char *name)
{
    const struct reef_table *kernels = reef_report_find(evidence->report, "kernels");
    if (reef_column_sum(evidence, "gpus", "ranks") ==
        reef_table_rows(reef_report_find(evidence->report, "gpus")))
        return UINT64_MAX;
    for (size_t row = 0; row < reef_table_rows(kernels); row++)
        if (strcmp(reef_table_get(kernels, row, "name").text, name) == 0)
            return reef_table_get(kernels, row, "most_ns").number -
                   reef_table_get(kernels, row, "mean_ns").number;
    return 0;
}

static bool is_work(const struct reef_evidence *evidence, const struct reef_activity *activity)
{
    const struct reef_region *call = reef_call_of(evidence, activity);
    if (call)
        return call->family == REEF_FAMILY_IO || call->family == REEF_FAMILY_OPENMP;
    return activity->key.kind >= REEF_ACTIVITY_CODE && activity->key.kind != REEF_ACTIVITY_COPY &&
           strcmp(activity->name, REEF_CUDA_DRIVER) != 0;
}

// What the path holds of a name beyond the mean rank's time in it, as far as others waited for that.
static void advise_on_imbalance(const struct reef_evidence *evidence)
{
    const struct reef_table *causes = reef_report_find(evidence->report, "wait_causes");
    g_autoptr(GHashTable) waits = waits_by_cause(causes);
    uint32_t ranks = evidence->story->ranks;
    struct reef_finding all = {0};
    struct reef_finding worst = {0};
    for (uint32_t i = 0; i < evidence->count;) {
        const char *name = evidence->activities[i]->name;
        struct reef_finding own = {0};
        for (; i < evidence->count && evidence->activities[i]->name == name; i++)
            if (is_work(evidence, evidence->activities[i]))
                reef_finding_add(&own, evidence->activities[i],
                                 evidence->path[evidence->activities[i]->id].all_ns);
        const struct caused *caused = g_hash_table_lookup(waits, name);
        if (!caused || !own.worst)
            continue;
        uint64_t saving_ns =
            MIN(own.saving_ns - MIN(own.totals.time_ns / ranks, own.saving_ns), caused->wait_ns / ranks);
        if (own.worst->on == REEF_ON_GPU)
            saving_ns = MIN(saving_ns, kernel_excess(evidence, name));
        reef_finding_add(&all, own.worst, saving_ns);
        worst = all.worst == own.worst ? own : worst;
    }
    // Noise alone makes some rank late, so this takes twice the saving that other rules do.
    if (!worst.worst || !reef_is_worth_advice(evidence, all.saving_ns / 2))
        return;
    size_t row = ((const struct caused *)g_hash_table_lookup(waits, worst.worst->name))->row;
    g_autofree char *name = reef_brief_name(worst.worst->name);
    g_autofree char *path = reef_words_for_time(worst.saving_ns);
    g_autofree char *mean = reef_words_for_time(worst.totals.time_ns / ranks);
    bool is_one = reef_table_get(causes, row, "most_share").real >= 0.5;
    bool rests = worst.worst->key.kind == REEF_ACTIVITY_OFF_CPU && worst.worst->key.region == REEF_NONE;
    g_autofree char *rest = reef_words_for_time(all.saving_ns - all.worst_ns);
    g_autofree char *more = all.worst_ns < all.saving_ns / 10 * 9
                                ? g_strdup_printf(" Other uneven work makes up %s of the saving.", rest)
                                : g_strdup("");
    reef_advise(evidence, "imbalance", all.saving_ns, reef_place_of(worst.worst),
                "%s takes %s of the critical path, but %s on the mean rank: the others wait in %s for %srank "
                "%" G_GUINT64_FORMAT ". %s%s",
                name, path, mean, reef_table_get(causes, row, "region").text,
                is_one ? "" : "several, most often ", reef_table_get(causes, row, "most_rank").number,
                rests ? "It does not compute then: look for a sleep, a lock, unseen I/O, or too few cores."
                      : "Share this work out evenly, or let them go on without it.",
                more);
}

static void advise_on_small_messages(const struct reef_evidence *evidence)
{
    struct reef_finding small = {0};
    struct reef_finding sends = {0};
    uint64_t messages = 0;
    for (uint32_t i = 0; i < evidence->count; i++) {
        const struct reef_activity *activity = evidence->activities[i];
        messages += activity->totals.messages;
        if (activity->on != REEF_ON_NETWORK || activity->key.traits)
            continue;
        reef_finding_add(&small, activity,
                         evidence->path[activity->id].all_ns + evidence->path[activity->id].lead_in_ns);
        reef_finding_add(&sends, activity, activity->totals.messages);
    }
    uint64_t count = small.totals.messages;
    if (count < MANY_MESSAGES || small.totals.repeats <= messages / 2)
        return;
    g_autofree char *things = reef_words_for_things(count, "message");
    g_autofree char *size = reef_words_for_bytes(small.totals.bytes / count);
    uint64_t a_rank = 2 * count / evidence->story->ranks;
    reef_advise(evidence, "small_messages", MIN(small.saving_ns, a_rank * LONGEST_LATENCY_NS),
                reef_place_of(sends.worst),
                "%s carry %s on average, and follow each other closely, so their time is mostly latency. "
                "Pack those for the same rank into one.",
                things, size);
}

void reef_advise_on_mpi(const struct reef_evidence *evidence)
{
    advise_on_imbalance(evidence);
    advise_on_small_messages(evidence);
}
