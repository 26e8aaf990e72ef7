#include "search.h"

#include <mpi.h>
#include <stdlib.h>

enum { UPDATES_IN_NAIVE_MESSAGE = 250, WORDS = 2, UPDATE_TAG = 1 };

struct job {
    struct part *part;
    unsigned fixes;
    int rank, ranks;
    uint32_t *counts; /* of each rank's updates in this step */
    int sweeps;
};

static uint32_t piece_at(const struct job *job, uint32_t done, uint32_t count)
{
    uint32_t left = done < count ? count - done : 0;
    return job->fixes & FIX_MESSAGES || left < UPDATES_IN_NAIVE_MESSAGE ? left : UPDATES_IN_NAIVE_MESSAGE;
}

/* Sends our updates to one rank, while those of another arrive in the inbox from `first` on. */
static void trade(const struct job *job, const struct update *ours, int to, int from, uint32_t first)
{
    uint32_t sent = 0;
    uint32_t received = 0;
    while (sent < job->counts[job->rank] || received < job->counts[from]) {
        uint32_t sending = piece_at(job, sent, job->counts[job->rank]);
        uint32_t receiving = piece_at(job, received, job->counts[from]);
        MPI_Sendrecv(ours + sent, (int)(WORDS * sending), MPI_UINT32_T, sending ? to : MPI_PROC_NULL,
                     UPDATE_TAG, part_inbox(job->part) + first + received, (int)(WORDS * receiving),
                     MPI_UINT32_T, receiving ? from : MPI_PROC_NULL, UPDATE_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        if (receiving && !(job->fixes & FIX_COPIES))
            part_upload(job->part, first + received, receiving);
        sent += sending;
        received += receiving;
    }
}

/* Sweeps once, and tells every rank what has changed. Returns how many vertices have. */
static uint32_t step(struct job *job, enum phase phase)
{
    uint32_t count;
    const struct update *ours = part_sweep(job->part, phase, &count);
    MPI_Allgather(&count, 1, MPI_UINT32_T, job->counts, 1, MPI_UINT32_T, MPI_COMM_WORLD);
    uint32_t received = 0;
    for (int distance = 1; distance < job->ranks; distance++) {
        int from = (job->rank + job->ranks - distance) % job->ranks;
        trade(job, ours, (job->rank + distance) % job->ranks, from, received);
        received += job->counts[from];
    }
    if (received && job->fixes & FIX_COPIES)
        part_upload(job->part, 0, received);
    part_apply(job->part, received);
    job->sweeps++;
    return count + received;
}

/* Steps until nothing changes. Returns the number of changes. */
static uint64_t settle(struct job *job, enum phase phase)
{
    uint64_t changes = 0;
    for (uint32_t count; (count = step(job, phase)) > 0;)
        changes += count;
    return changes;
}

int search(struct part *part, struct share share)
{
    struct job job = {.part = part, .fixes = share.fixes};
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    job.counts = allocate(job.ranks, sizeof *job.counts);
    /* One pivot finds the large component. The small ones are too many for that, so then all are pivots. */
    uint64_t open = share.vertices - settle(&job, TRIM);
    for (uint32_t pivots = 1; open > 0; pivots = share.vertices) {
        part_choose_pivots(part, pivots);
        settle(&job, FORWARD);
        open -= settle(&job, BACKWARD);
        open -= settle(&job, TRIM);
    }
    free(job.counts);
    return job.sweeps;
}
