// MPI_THREAD_MULTIPLE: threads that communicate at once, and requests that change threads.
#include "scenario.h"

#include <pthread.h>

enum { WORKERS = 3, ROUNDS = 20, BATCH = 10 };

static const char out[ROOM];

struct worker {
    pthread_t thread;
    MPI_Comm comm;
    int tag;
    MPI_Request left_open[3];
    char in[BATCH][ROOM];
    int largest;
};

static void *work(void *argument)
{
    struct worker *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request all[2 * BATCH];
        for (int i = 0; i < BATCH; i++) {
            CALL(Irecv, self->in[i], ROOM, MPI_CHAR, previous, self->tag, MPI_COMM_WORLD, &all[2 * i]);
            CALL(Isend, out, round + i, MPI_CHAR, next, self->tag, MPI_COMM_WORLD, &all[2 * i + 1]);
            note_message(next, self->tag, round + i);
        }
        CALL(Waitall, 2 * BATCH, all, MPI_STATUSES_IGNORE);
    }
    CALL(Irecv, self->in[0], ROOM, MPI_CHAR, previous, self->tag, self->comm, &self->left_open[0]);
    CALL(Issend, out, 100, MPI_CHAR, next, self->tag, self->comm, &self->left_open[1]);
    note_message(next, self->tag, 100);
    CALL(Iallreduce, &rank, &self->largest, 1, MPI_INT, MPI_MAX, self->comm, &self->left_open[2]);
    return NULL;
}

static void *finish_for_main(void *requests)
{
    CALL(Waitall, 3, requests, MPI_STATUSES_IGNORE);
    return NULL;
}

void threads(void)
{
    static struct worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i].tag = i;
        CALL(Comm_dup, MPI_COMM_WORLD, &workers[i].comm);
    }
    for (int i = 0; i < WORKERS; i++)
        REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < WORKERS; i++)
        CALL(Waitall, 3, workers[i].left_open, MPI_STATUSES_IGNORE);

    // And the other way round.
    struct worker *self = &workers[0];
    work(self);
    REQUIRE(pthread_create(&self->thread, NULL, finish_for_main, self->left_open) == 0);
    pthread_join(self->thread, NULL);
    REQUIRE(self->largest == RANKS - 1);
}
