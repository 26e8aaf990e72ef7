// Decides which process is which rank, and how each one ended.
#include "archive/identity.h"
#include "archive/load.h"

// A process on another node, or in a container, counts as running while its last sign of life is this fresh.
#define HEARTBEAT_PATIENCE_NS 6000000000ULL

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static const struct reef_found_process *found_at(const void *element)
{
    return *(const struct reef_found_process *const *)element;
}

static int by_start(const void *left, const void *right)
{
    const struct reef_found_process *a = found_at(left);
    const struct reef_found_process *b = found_at(right);
    return a->started_ns != b->started_ns ? COMPARE(a->started_ns, b->started_ns)
                                          : strcmp(a->process.path, b->process.path);
}

static int by_rank(const void *left, const void *right)
{
    int order = COMPARE(found_at(left)->process.rank, found_at(right)->process.rank);
    return order ? order : by_start(left, right);
}

// Several processes may carry one launcher's rank: a script, its tools, and the program that matters.
static int claim_strength(const struct reef_found_process *found)
{
    if (found->mpi_rank < found->mpi_size)
        return 4;
    if (found->process.status.stages & REEF_STAGE_MPI_STARTED)
        return 3;
    return found->uses_gpu ? 2 : !found->replaced;
}

static int by_claim(const void *left, const void *right)
{
    int order = claim_strength(found_at(right)) - claim_strength(found_at(left));
    // Where one launcher starts another on each node, as srun does torchrun, the inner one numbers the ranks.
    if (order == 0)
        order = COMPARE(found_at(right)->launcher_size, found_at(left)->launcher_size);
    return order ? order : by_start(left, right);
}

// exec starts a new set of files under the same process. An image that only led to the next is dropped.
static void follow_execs(GPtrArray *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_sort(all, by_start);
    for (guint i = all->len; i-- > 0;) {
        struct reef_found_process *found = all->pdata[i];
        char *key = g_strdup_printf("%u %" G_GUINT64_FORMAT " %u %" G_GUINT64_FORMAT, found->process.node,
                                    found->pid_namespace, found->process.pid, found->kernel_start);
        found->replaced = !g_hash_table_add(seen, key) && !(found->process.status.stages & REEF_STAGE_EXITED);
        if (found->replaced && !found->may_have_events)
            g_ptr_array_remove_index_fast(all, i);
    }
}

static bool is_in_sight(const struct reef_found_process *found)
{
    char boot_id[REEF_BOOT_ID_SIZE];
    reef_boot_id(boot_id);
    return found->boot_id && boot_id[0] && strcmp(found->boot_id, boot_id) == 0 &&
           (found->pid_namespace == 0 || found->pid_namespace == reef_pid_namespace());
}

bool reef_is_running(const struct reef_found_process *found)
{
    if (found->process.status.stages & REEF_STAGE_EXITED)
        return false;
    if (is_in_sight(found)) {
        struct reef_process_facts facts = reef_process_facts(found->process.pid);
        // The state is the main thread's, which may have left before the others.
        bool is_dead = facts.state == 0 || (facts.state == 'Z' && facts.threads <= 1);
        return !is_dead && facts.start == found->kernel_start;
    }
    if (found->process.status.stages & REEF_STAGE_SIGNALLED)
        return false;
    uint64_t now = (uint64_t)g_get_real_time() * 1000;
    uint64_t seen = found->process.status.realtime_ns;
    return MAX(now, seen) - MIN(now, seen) < HEARTBEAT_PATIENCE_NS;
}

static enum reef_ending ending_of(const struct reef_found_process *found)
{
    uint64_t stages = found->process.status.stages;
    if (stages & REEF_STAGE_MPI_ABORTED)
        return REEF_ENDED_BY_ABORT;
    if (stages & REEF_STAGE_EXITED) {
        bool unfinished = (stages & REEF_STAGE_MPI_STARTED) && !(stages & REEF_STAGE_MPI_FINALIZED);
        return unfinished ? REEF_ENDED_WITHOUT_FINALIZE : REEF_ENDED_WELL;
    }
    if (found->replaced)
        return REEF_ENDED_BY_EXEC;
    if (found->is_running)
        return REEF_STILL_RUNNING;
    return stages & REEF_STAGE_SIGNALLED ? REEF_ENDED_BY_SIGNAL : REEF_ENDED_UNSEEN;
}

// The size of the job as MPI saw it, else as the launcher did, else 0.
static uint32_t count_ranks(struct reef_trace *trace, const GPtrArray *all)
{
    uint32_t mpi_size = 0;
    uint32_t launcher_size = 0;
    for (guint i = 0; i < all->len; i++) {
        const struct reef_found_process *found = all->pdata[i];
        trace->uses_mpi |= claim_strength(found) >= 3;
        mpi_size = MAX(mpi_size, found->mpi_size);
        if (found->launcher_rank < REEF_MAX_LOCATIONS)
            launcher_size = MAX(launcher_size, MAX(found->launcher_rank + 1, found->launcher_size));
    }
    return mpi_size ? mpi_size : MIN(launcher_size, REEF_MAX_LOCATIONS);
}

static void claim_ranks(struct reef_loader *loader, GPtrArray *all)
{
    struct reef_trace *trace = loader->trace;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    uint64_t rivals = 0;
    g_ptr_array_sort(all, by_claim);
    // Until somebody gets through MPI_Init, the rank that all wait for may be one that has not called it.
    bool has_world = all->len > 0 && claim_strength(all->pdata[0]) == 4;
    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        bool in_world = found->mpi_rank < found->mpi_size;
        uint32_t rank = in_world ? found->mpi_rank : found->launcher_rank;
        // The script around a rank that left no trace must not stand in for it.
        bool may_claim = !has_world || claim_strength(found) >= 3 || found->uses_gpu;
        if (may_claim && rank < trace->ranks && g_hash_table_add(taken, GUINT_TO_POINTER(rank)))
            found->process.rank = rank;
        else
            rivals += in_world;
    }
    reef_loader_add_loss(loader,
                         (struct reef_loss){REEF_NONE, "second_mpi_world", rivals,
                                            "processes of a second MPI program are shown without a rank, "
                                            "and without their messages",
                                            false});
}

// Where some processes use MPI or a GPU, the others are their scripts and tools.
static void number_by_start(struct reef_trace *trace, GPtrArray *all)
{
    bool uses_gpu = false;
    for (guint i = 0; i < all->len; i++)
        uses_gpu |= found_at(&all->pdata[i])->uses_gpu && !found_at(&all->pdata[i])->replaced;
    g_ptr_array_sort(all, by_start);
    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        if (!found->replaced && claim_strength(found) >= (trace->uses_mpi ? 3 : uses_gpu ? 2 : 1))
            found->process.rank = trace->ranks++;
    }
}

void reef_assign_ranks(struct reef_loader *loader, GPtrArray *all)
{
    struct reef_trace *trace = loader->trace;
    follow_execs(all);
    trace->ranks = count_ranks(trace, all);
    if (trace->ranks > 0) {
        claim_ranks(loader, all);
    } else {
        number_by_start(trace, all);
    }
    g_ptr_array_sort(all, by_rank);

    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        found->process.ending = ending_of(found);
    }
}
