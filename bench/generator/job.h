// A made-up job: a stencil code on a three-dimensional torus of ranks.
//
// In each step a rank posts its receives, computes, sends its halo to up to six neighbours and waits for
// theirs. Then come an MPI_Allreduce of its row in every 4th step, one of the world in each, and an MPI_Bcast
// down its column in every 10th. Every time follows from a hash of the rank and the step, so ranks are
// written one by one.
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stdint.h>

enum { AXES = 3, DIRECTIONS = 2 * AXES, ROW_EVERY = 4, COLUMN_EVERY = 10 };
enum { CALL_NS = 300, GAP_NS = 100, LAUNCH_NS = 4000, GPU_LATENCY_NS = 6000, PACK_NS = 5000, COPY_NS = 8000 };
enum { HALO_BYTES = 8192 };

struct job {
    uint32_t ranks;
    uint32_t per_node;
    uint64_t steps;
    uint64_t compute_ns;
    uint64_t seed;
    double jitter;    // of the computing, from step to step
    double imbalance; // and from rank to rank
    uint32_t slow_node;
    uint32_t slow_rank;
    double slowdown;
    bool has_gpus;
    bool has_collectives;
    bool has_messages;

    // The most by which a node's clock is wrong. The first node's is right.
    uint64_t offset_ns;
    double drift;
    double wander;    // a further drift, which swings once over the run
    uint64_t leap_ns; // of every other node's real-time clock, in mid-run

    // Set by plan_job.
    uint32_t extent[AXES];     // a row runs along the first axis
    uint64_t *last_arrival_ns; // at the end of MPI_Init, and of each step
};

struct node_clock {
    int64_t offset_ns;
    double drift;
    double wander;
    double phase;
};

void plan_job(struct job *job);

uint32_t node_of(const struct job *job, uint32_t rank);
struct node_clock clock_of_node(const struct job *job, uint32_t node);
// How far that clock is ahead, apart from its offset.
int64_t drifted_ns(const struct job *job, const struct node_clock *clock, uint64_t true_ns);

// REEF_NONE where the torus is flat. `direction ^ 1` leads back.
uint32_t neighbour_of(const struct job *job, uint32_t rank, unsigned direction);

// True times, in the order in which a rank passes them. Step `steps` is MPI_Finalize, and has only a start.
uint64_t process_start_ns(const struct job *job, uint32_t rank);
uint64_t world_done_ns(const struct job *job, uint32_t rank, uint64_t steps_done);
uint64_t step_start_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t compute_start_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t compute_length_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t first_send_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t halo_done_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t after_halo_ns(const struct job *job, uint64_t halo_done);
uint64_t last_in_row_ns(const struct job *job, uint32_t rank, uint64_t step);
uint64_t row_done_ns(const struct job *job, uint32_t rank, uint64_t step, uint64_t last_in_row);
uint64_t job_end_ns(const struct job *job);

bool reduces_row(const struct job *job, uint64_t step);
bool broadcasts_before(const struct job *job, uint64_t step);

// Writes the files of the row that starts at that rank.
void write_row(const struct job *job, const char *folder, uint32_t first_rank);

#endif
