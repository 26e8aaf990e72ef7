// Decides which process is which rank, and how each one ended.
#include "archive/frame.h"
#include "archive/identity.h"
#include "archive/keyed.h"
#include "archive/load.h"

// A process on another node, or in a container, counts as running while its last sign of life is this fresh.
#define HEARTBEAT_PATIENCE_NS 6000000000ULL

static const struct reef_found_process *found_at(const void *element)
{
    return *(const struct reef_found_process *const *)element;
}

static int by_start(const void *left, const void *right)
{
    const struct reef_found_process *a = found_at(left);
    const struct reef_found_process *b = found_at(right);
    return a->started_ns != b->started_ns ? reef_compare(a->started_ns, b->started_ns)
                                          : strcmp(a->process.path, b->process.path);
}

struct keyed_process {
    uint64_t key;
    struct reef_found_process *found;
};

static int by_key(const void *left, const void *right)
{
    return reef_compare(((const struct keyed_process *)left)->key,
                        ((const struct keyed_process *)right)->key);
}

// Those with equal keys keep their order. Each is looked at only once, as they lie far apart.
static void sort_by(GPtrArray *all, uint64_t (*key_of)(const struct reef_found_process *found))
{
    g_autoptr(GArray) keyed = g_array_sized_new(FALSE, FALSE, sizeof(struct keyed_process), all->len);
    for (guint i = 0; i < all->len; i++)
        g_array_append_vals(keyed, &(struct keyed_process){key_of(all->pdata[i]), all->pdata[i]}, 1);
    g_array_sort(keyed, by_key);
    for (guint i = 0; i < all->len; i++)
        all->pdata[i] = g_array_index(keyed, struct keyed_process, i).found;
}

static uint64_t rank_of(const struct reef_found_process *found)
{
    return found->process.rank;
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

// Where one launcher starts another on each node, as srun does torchrun, the inner one numbers the ranks.
static uint64_t weakness_of_claim(const struct reef_found_process *found)
{
    return ~((uint64_t)claim_strength(found) << 32 | found->launcher_size);
}

static guint hash_process(const void *data)
{
    const struct reef_found_process *found = data;
    return reef_checksum((const uint64_t[]){found->process.node, found->pid_namespace, found->process.pid,
                                            found->kernel_start},
                         4 * sizeof(uint64_t));
}

static gboolean are_one_process(const void *left, const void *right)
{
    const struct reef_found_process *a = left;
    const struct reef_found_process *b = right;
    return a->process.node == b->process.node && a->pid_namespace == b->pid_namespace &&
           a->process.pid == b->process.pid && a->kernel_start == b->kernel_start;
}

static uint64_t only_led_on(const struct reef_found_process *found)
{
    return found->replaced && !found->may_have_events;
}

// exec starts a new set of files under the same process. An image that only led to the next is dropped.
static void follow_execs(GPtrArray *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_process, are_one_process);
    guint dropped = 0;
    for (guint i = all->len; i-- > 0;) {
        struct reef_found_process *found = all->pdata[i];
        found->replaced =
            !g_hash_table_add(seen, found) && !(found->process.status.stages & REEF_STAGE_EXITED);
        dropped += only_led_on(found);
    }
    if (dropped > 0)
        sort_by(all, only_led_on);
    g_ptr_array_set_size(all, (gint)(all->len - dropped));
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

static void claim_ranks(struct reef_loader *loader, GPtrArray *in_order_of_start)
{
    struct reef_trace *trace = loader->trace;
    g_autofree bool *is_taken = g_new0(bool, trace->ranks);
    uint64_t rivals = 0;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, in_order_of_start, NULL, NULL);
    sort_by(all, weakness_of_claim);
    // Until somebody gets through MPI_Init, the rank that all wait for may be one that has not called it.
    bool has_world = all->len > 0 && claim_strength(all->pdata[0]) == 4;
    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        bool in_world = found->mpi_rank < found->mpi_size;
        uint32_t rank = in_world ? found->mpi_rank : found->launcher_rank;
        // The script around a rank that left no trace must not stand in for it.
        bool may_claim = !has_world || claim_strength(found) >= 3 || found->uses_gpu;
        if (may_claim && rank < trace->ranks && !is_taken[rank]) {
            is_taken[rank] = true;
            found->process.rank = rank;
        } else {
            rivals += in_world;
        }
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
    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        if (!found->replaced && claim_strength(found) >= (trace->uses_mpi ? 3 : uses_gpu ? 2 : 1))
            found->process.rank = trace->ranks++;
    }
}

void reef_assign_ranks(struct reef_loader *loader, GPtrArray *all)
{
    struct reef_trace *trace = loader->trace;
    g_ptr_array_sort(all, by_start);
    follow_execs(all);
    trace->ranks = count_ranks(trace, all);
    if (trace->ranks > 0) {
        claim_ranks(loader, all);
    } else {
        number_by_start(trace, all);
    }
    sort_by(all, rank_of);

    for (guint i = 0; i < all->len; i++) {
        struct reef_found_process *found = all->pdata[i];
        found->process.ending = ending_of(found);
    }
}
