// Advice on kernels that leave part of their GPU unused, and on GPUs that nobody uses.
#include "analyzer/explain/evidence.h"

// A shorter kernel is mostly its fixed cost, whatever its shape.
enum { SHORTEST_KERNEL_NS = 10000 };

static double share_at(const struct reef_table *kernels, size_t row, const char *key, double otherwise)
{
    union reef_cell cell = reef_table_get(kernels, row, key);
    return cell.number == REEF_NULL ? otherwise : cell.real;
}

static const char *remedy_for(const char *limiter)
{
    if (strstr(limiter, "register"))
        return "Use fewer registers, with __launch_bounds__ or a simpler kernel.";
    if (strstr(limiter, "shared"))
        return "Use less shared memory for each thread.";
    return "Use blocks of 128 or 256 threads.";
}

static void advise_on_kernel(const struct reef_evidence *evidence, const struct reef_table *kernels,
                             size_t row, const struct reef_finding *kernel)
{
    g_autofree char *name = reef_brief_name(kernel->worst->name);
    const char *where = reef_place_of(kernel->worst);
    const char *limiter = reef_table_get(kernels, row, "limiter").text;
    double path_ns = (double)kernel->saving_ns;
    double occupancy = share_at(kernels, row, "occupancy", 1);
    double idle_lanes = share_at(kernels, row, "idle_lanes", 0);
    double tail = share_at(kernels, row, "tail", 0);
    double waves = share_at(kernels, row, "waves", 1);
    // Half is usual for tuned kernels with many registers, and a grid that fills no wave gains nothing from
    // more.
    if (waves >= 1 && (occupancy < 0.5 || (occupancy <= 0.5 && strcmp(limiter, "blocks") == 0)))
        reef_advise(
            evidence, "low_occupancy", (uint64_t)(path_ns * (1 - occupancy)), where,
            "%s can use only %.0f%% of the GPU's warps, limited by %s, which hides little latency. %s", name,
            100 * occupancy, limiter, remedy_for(limiter));
    if (idle_lanes >= 0.1)
        reef_advise(evidence, "partial_warps", (uint64_t)(path_ns * idle_lanes), where,
                    "%s has blocks of size %" G_GUINT64_FORMAT
                    ", which leaves %.0f%% of its warps' lanes idle. "
                    "Use a multiple of 32 threads.",
                    name, reef_table_get(kernels, row, "block_threads").number, 100 * idle_lanes);
    if (tail >= 0.3)
        reef_advise(evidence, "tail", (uint64_t)(path_ns * tail), where,
                    "%s fills the GPU %.2g times with a grid of size %" G_GUINT64_FORMAT
                    ", so %.0f%% of the room in its waves stays empty. %s",
                    name, waves, reef_table_get(kernels, row, "blocks").number, 100 * tail,
                    waves < 1 ? "Split its work over more blocks, or run other kernels beside it."
                              : "Use many smaller blocks, or a grid that fills its last wave.");
}

static void advise_on_shapes(const struct reef_evidence *evidence)
{
    const struct reef_table *kernels = reef_report_find(evidence->report, "kernels");
    for (uint32_t i = 0; i < evidence->count;) {
        const char *name = evidence->activities[i]->name;
        struct reef_finding kernel = {0};
        for (; i < evidence->count && evidence->activities[i]->name == name; i++)
            if (evidence->activities[i]->key.kind == REEF_ACTIVITY_GPU_REGION)
                reef_finding_add(&kernel, evidence->activities[i],
                                 evidence->path[evidence->activities[i]->id].all_ns);
        // NCCL sizes its own kernels, which mostly wait for the other ranks.
        if (!kernel.worst || !reef_is_worth_advice(evidence, kernel.saving_ns) ||
            g_str_has_prefix(name, "nccl") ||
            kernel.totals.time_ns < kernel.totals.count * SHORTEST_KERNEL_NS)
            continue;
        for (size_t row = 0; row < reef_table_rows(kernels); row++)
            if (strcmp(reef_table_get(kernels, row, "name").text, name) == 0)
                advise_on_kernel(evidence, kernels, row, &kernel);
    }
}

struct node {
    uint32_t gpus; // that it has
    uint32_t used;
    uint32_t users; // a process counts once for each GPU that it uses
};

static struct node *survey_nodes(const struct reef_story *story)
{
    const struct reef_trace *trace = story->trace;
    struct node *nodes = g_new0(struct node, trace->nodes->len);
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        nodes[process->node].gpus =
            MAX(nodes[process->node].gpus, MAX(process->node_gpus, process->visible_gpus));
    }
    for (guint i = 0; i < trace->devices->len; i++) {
        nodes[reef_device_at(trace, i)->node].used += story->device_users[i] > 0;
        nodes[reef_device_at(trace, i)->node].users += story->device_users[i];
    }
    return nodes;
}

static void advise_on_sharing(const struct reef_evidence *evidence)
{
    const struct reef_trace *trace = evidence->story->trace;
    g_autofree struct node *nodes = survey_nodes(evidence->story);
    guint worst = 0;
    double worst_share = 0;
    for (guint i = 0; i < trace->nodes->len; i++) {
        uint32_t usable = MIN(nodes[i].gpus, nodes[i].users);
        double share = usable > nodes[i].used ? 1 - (double)nodes[i].used / usable : 0;
        worst = share > worst_share ? i : worst;
        worst_share = MAX(worst_share, share);
    }
    uint64_t turns_ns = evidence->path[REEF_ACTIVITY_GPU_TURN].steady_ns;
    uint64_t work_ns = 0;
    for (uint32_t i = 0; i < evidence->count; i++)
        if (evidence->activities[i]->key.kind >= REEF_ACTIVITY_GPU_REGION)
            work_ns += evidence->path[evidence->activities[i]->id].steady_ns;
    if (worst_share > 0)
        reef_advise(
            evidence, "shared_gpu", turns_ns + (uint64_t)(worst_share * (double)work_ns),
            reef_node_at(trace, worst)->host,
            "%u ranks share %u of this node's %u GPUs, and the rest stay idle. Give each rank its own, with "
            "cudaSetDevice by its rank on the node, or with srun's --gpus-per-task.",
            nodes[worst].users, nodes[worst].used, nodes[worst].gpus);
    else if (reef_is_worth_advice(evidence, turns_ns / 2))
        reef_advise(evidence, "gpu_turns", turns_ns, "",
                    "Ranks that share a GPU take turns on it, and their work waits while it switches between "
                    "them. Run one rank for each GPU, or start CUDA's Multi-Process Service.");
}

void reef_advise_on_kernels(const struct reef_evidence *evidence)
{
    advise_on_shapes(evidence);
    advise_on_sharing(evidence);
}
