// When each rank gets where, in true time.
#include "job.h"

#include "archive/format.h"

#include <glib.h>
#include <math.h>

enum { INIT_NS = 5000000, START_SPREAD_NS = 1000000, NEAR_NS = 500, FAR_NS = 1500, NOISE_NS = 1000 };
enum draw { START, BIAS, JITTER, WORLD, ROW, COLUMN, OFFSET, DRIFT, WANDER, PHASE, TRANSIT };

// From 0 to 1.
static double draw(const struct job *job, unsigned what, uint32_t who, uint64_t step)
{
    uint64_t bits = (job->seed << 40 ^ (uint64_t)what << 32 ^ who) * 0x9e3779b97f4a7c15 + step;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

// Mostly short, now and then long.
static uint64_t noise_ns(const struct job *job, unsigned what, uint32_t rank, uint64_t step)
{
    double chance = draw(job, what, rank, step);
    return (uint64_t)(NOISE_NS * chance * chance * chance);
}

uint32_t node_of(const struct job *job, uint32_t rank)
{
    return rank / job->per_node;
}

struct node_clock clock_of_node(const struct job *job, uint32_t node)
{
    if (node == 0)
        return (struct node_clock){0};
    return (struct node_clock){(int64_t)((2 * draw(job, OFFSET, node, 0) - 1) * (double)job->offset_ns),
                               (2 * draw(job, DRIFT, node, 0) - 1) * job->drift,
                               draw(job, WANDER, node, 0) * job->wander,
                               2 * G_PI * draw(job, PHASE, node, 0)};
}

int64_t drifted_ns(const struct job *job, const struct node_clock *clock, uint64_t true_ns)
{
    double ahead = clock->drift * (double)true_ns;
    if (clock->wander != 0) {
        double radian_ns = (double)job_end_ns(job) / (2 * G_PI);
        ahead +=
            clock->wander * radian_ns * (sin((double)true_ns / radian_ns + clock->phase) - sin(clock->phase));
    }
    return (int64_t)ahead;
}

uint32_t neighbour_of(const struct job *job, uint32_t rank, unsigned direction)
{
    uint32_t extent = job->extent[direction / 2];
    if (extent == 1 || !job->has_messages)
        return REEF_NONE;
    uint32_t stride = 1;
    for (unsigned axis = 0; axis < direction / 2; axis++)
        stride *= job->extent[axis];
    uint32_t place = rank / stride % extent;
    if (direction % 2)
        return place == 0 ? rank + (extent - 1) * stride : rank - stride;
    return place == extent - 1 ? rank - place * stride : rank + stride;
}

static uint64_t latency_ns(const struct job *job, uint32_t from, uint32_t to)
{
    return node_of(job, from) == node_of(job, to) ? NEAR_NS : FAR_NS;
}

static uint64_t tree_ns(uint32_t members)
{
    return (uint64_t)FAR_NS * g_bit_storage(members);
}

bool reduces_row(const struct job *job, uint64_t step)
{
    return job->has_collectives && step % ROW_EVERY == ROW_EVERY - 1;
}

bool broadcasts_before(const struct job *job, uint64_t step)
{
    return job->has_collectives && step > 0 && step % COLUMN_EVERY == 0;
}

uint64_t process_start_ns(const struct job *job, uint32_t rank)
{
    return rank == 0 ? 0 : (uint64_t)(START_SPREAD_NS * draw(job, START, rank, 0));
}

uint64_t world_done_ns(const struct job *job, uint32_t rank, uint64_t steps_done)
{
    return job->last_arrival_ns[steps_done] + tree_ns(job->ranks) + noise_ns(job, WORLD, rank, steps_done);
}

uint64_t step_start_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    uint64_t ready = world_done_ns(job, rank, step) + GAP_NS;
    if (!broadcasts_before(job, step))
        return ready;
    uint32_t root = rank % job->extent[0];
    uint64_t arrival = world_done_ns(job, root, step) + GAP_NS + latency_ns(job, root, rank) +
                       noise_ns(job, COLUMN, rank, step);
    return MAX(ready + CALL_NS, arrival) + GAP_NS;
}

uint64_t compute_start_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    return step_start_ns(job, rank, step) + DIRECTIONS * (CALL_NS + GAP_NS);
}

uint64_t compute_length_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    bool is_slow = rank == job->slow_rank || node_of(job, rank) == job->slow_node;
    double share =
        1 + job->imbalance * draw(job, BIAS, rank, 0) + job->jitter * draw(job, JITTER, rank, step);
    return (uint64_t)((double)job->compute_ns * share * (is_slow ? 1 + job->slowdown : 1));
}

uint64_t first_send_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    uint64_t computed = compute_start_ns(job, rank, step) + compute_length_ns(job, rank, step);
    return computed + GAP_NS + (job->has_gpus ? 2 * GPU_LATENCY_NS + PACK_NS + COPY_NS : 0);
}

uint64_t halo_done_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    uint64_t done = first_send_ns(job, rank, step) + DIRECTIONS * (CALL_NS + GAP_NS) + CALL_NS;
    for (unsigned direction = 0; direction < DIRECTIONS; direction++) {
        uint32_t peer = neighbour_of(job, rank, direction);
        if (peer == REEF_NONE)
            continue;
        uint64_t sent = first_send_ns(job, peer, step) + (direction ^ 1) * (CALL_NS + GAP_NS);
        uint64_t arrived =
            sent + latency_ns(job, peer, rank) + noise_ns(job, TRANSIT + direction, rank, step);
        done = MAX(done, arrived);
    }
    return done;
}

uint64_t after_halo_ns(const struct job *job, uint64_t halo_done)
{
    return halo_done + GAP_NS + (job->has_gpus ? 2 * GPU_LATENCY_NS + COPY_NS + GAP_NS : 0);
}

uint64_t last_in_row_ns(const struct job *job, uint32_t rank, uint64_t step)
{
    uint32_t first = rank - rank % job->extent[0];
    uint64_t last = 0;
    for (uint32_t member = first; member < first + job->extent[0]; member++) {
        uint64_t done = halo_done_ns(job, member, step);
        last = MAX(last, done);
    }
    return after_halo_ns(job, last);
}

uint64_t row_done_ns(const struct job *job, uint32_t rank, uint64_t step, uint64_t last_in_row)
{
    return last_in_row + tree_ns(job->extent[0]) + noise_ns(job, ROW, rank, step);
}

uint64_t job_end_ns(const struct job *job)
{
    return job->last_arrival_ns[job->steps] + INIT_NS / 10;
}

// The largest divisor of `count` that is not above that root of it.
static uint32_t divisor_near_root(uint32_t count, int root)
{
    uint32_t divisor = (uint32_t)(pow(count, 1.0 / root) + 1e-6);
    while (count % divisor != 0)
        divisor--;
    return divisor;
}

static uint64_t last_arrival_ns(const struct job *job, uint64_t step)
{
    uint64_t last = 0;
    for (uint32_t first = 0; first < job->ranks; first += job->extent[0]) {
        uint64_t last_in_row = last_in_row_ns(job, first, step);
        last = MAX(last, last_in_row);
        for (uint32_t rank = first; reduces_row(job, step) && rank < first + job->extent[0]; rank++)
            last = MAX(last, row_done_ns(job, rank, step, last_in_row) + GAP_NS);
    }
    return last;
}

void plan_job(struct job *job)
{
    job->extent[2] = divisor_near_root(job->ranks, 3);
    job->extent[1] = divisor_near_root(job->ranks / job->extent[2], 2);
    job->extent[0] = job->ranks / job->extent[2] / job->extent[1];
    job->last_arrival_ns = g_new(uint64_t, job->steps + 1);
    job->last_arrival_ns[0] = INIT_NS;
    for (uint64_t step = 0; step < job->steps; step++)
        job->last_arrival_ns[step + 1] = last_arrival_ns(job, step);
}
