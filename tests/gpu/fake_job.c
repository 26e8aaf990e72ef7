// MPI jobs on the fake GPUs. The argument picks one; ../test_gpu_fake.py has their answers.
#include "fake_gpu.h"

#include <mpi.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 1 << 16 };

static int rank;
static int peer;
static char *device;
static char *pinned;
static char *pageable;

static void exchange(const char *from, char *to, int bytes)
{
    MPI_Request request;
    MPI_Irecv(to, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Send(from, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void download(char *to, enum fake_memory memory, size_t bytes)
{
    fake_gpu_copy(to, memory, device, FAKE_DEVICE, bytes);
    fake_gpu_synchronize();
}

static void upload(const char *from, enum fake_memory memory, size_t bytes)
{
    fake_gpu_copy(device, FAKE_DEVICE, from, memory, bytes);
    fake_gpu_synchronize();
}

static void staged(void)
{
    for (int step = 0; step < 10; step++) {
        download(pinned, FAKE_PINNED, 4000);
        exchange(pinned, pageable, 1000);
        exchange(pinned + 1000, pageable + 1000, 3000);
        upload(pageable, FAKE_PAGEABLE, 4000);
    }
    download(pageable + 8192, FAKE_PAGEABLE, 8);
    MPI_Allreduce(MPI_IN_PLACE, pageable + 8192, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    upload(pageable + 8192, FAKE_PAGEABLE, 8);

    // None of these is a whole chain: stale data, no upload, and data that the host made.
    exchange(pinned, pageable, 77);
    upload(pageable, FAKE_PAGEABLE, 77);
    download(pinned, FAKE_PINNED, 88);
    exchange(pinned, pageable, 88);
    exchange(pinned + 20000, pageable, 99);
    upload(pageable, FAKE_PAGEABLE, 99);
}

static void stage_around_others(int bytes, int others)
{
    download(pinned, FAKE_PINNED, (size_t)bytes);
    exchange(pinned, pageable, bytes);
    for (int i = 0; i < others; i++)
        exchange(pageable + 30000, pageable + 10000 + i, 1);
    upload(pageable, FAKE_PAGEABLE, (size_t)bytes);
}

// The first buffer is sent before it is ever downloaded to, and the second arrival is uploaded too late.
static void staged_late(void)
{
    exchange(pinned, pageable, 1);
    stage_around_others(20, 0);
    stage_around_others(300, 256);
    stage_around_others(4000, 255);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void copy_within_mpi(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in;
    (void)out;
    (void)count;
    (void)type;
    download(pinned, FAKE_PINNED, 512);
}

static void buffers(void)
{
    char *managed = fake_gpu_allocate(FAKE_MANAGED, SIZE);
    char *from[] = {device + SIZE - 1, pinned};
    char *to[] = {managed + 100, device};
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Op operation;
    MPI_Win window;
    exchange(from[rank], to[rank], 1);
    MPI_Sendrecv(device, 20, MPI_BYTE, peer, 1, pageable, 20, MPI_BYTE, peer, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Send_init(managed, 300, MPI_BYTE, peer, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(pinned, 300, MPI_BYTE, peer, 2, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
    MPI_Isend(pageable, 4000, MPI_BYTE, peer, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Mprobe(peer, 3, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(device, 4000, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Op_create(copy_within_mpi, true, &operation);
    MPI_Allreduce(MPI_IN_PLACE, device, 8, MPI_BYTE, operation, MPI_COMM_WORLD);
    MPI_Igather(pinned, 50, MPI_BYTE, rank == 0 ? managed : NULL, 50, MPI_BYTE, 0, MPI_COMM_WORLD,
                &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &from[0], &window);
    MPI_Win_fence(0, window);
    MPI_Put(device, 60, MPI_BYTE, peer, 0, 60, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    fake_gpu_free(device);
    exchange(device, pageable, 50000);
}

// The ranks call the same device 0 and 1. Rank 0 hides a copy and a wait behind its kernel.
static void shared(void)
{
    fake_gpu_select((unsigned)rank, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    fake_gpu_launch("work", 0, rank == 0 ? 600 : 200);
    if (rank == 0) {
        fake_gpu_select(0, 2);
        fake_gpu_copy(device, FAKE_DEVICE, pinned, FAKE_PINNED, 10);
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fake_gpu_select(0, 1);
        fake_gpu_copy(device, FAKE_DEVICE, pinned, FAKE_PINNED, 10);
        fake_gpu_synchronize();
        return;
    }
    fake_gpu_synchronize();
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    char *near = fake_gpu_allocate(FAKE_DEVICE, 2048);
    fake_gpu_select(0, 1);
    fake_gpu_copy_to_peer(near, device, 1234);
    fake_gpu_synchronize();
}

static void launches(void)
{
    nvtxNameCudaStreamA((cudaStream_t)7, "solver's");
    fake_gpu_launch("ahead", -30, 1);
    fake_gpu_synchronize();
    nvtxRangePushA("outer");
    fake_gpu_select(0, 3);
    fake_gpu_launch("held_up", 300, 1);
    fake_gpu_select(0, 7);
    nvtxRangePushA("inner");
    for (int i = 0; i < 5000; i++)
        fake_gpu_launch("brief", 0, 0.001);
    nvtxRangePop();
    fake_gpu_launch("brief", 0, 0.001);
    nvtxRangePop();
    fake_gpu_select(0, 3);
    long polls = 1;
    while (!fake_gpu_query())
        polls++;
    printf("%ld\n", polls);
}

static void slow_polls(void)
{
    unsigned dice = 1;
    for (int i = 0; i < 20000; i++) {
        fake_gpu_query_slowly(rand_r(&dice) % 2, 0.02);
        // A varying number, or every block would end at the same call.
        for (int calls = 1 + rand_r(&dice) % 3; calls > 0; calls--)
            fake_gpu_synchronize();
    }
}

// Work before and beside a kernel that never ends. Rank 1 waits for rank 0, which is killed.
static void hang(bool polls, int signal)
{
    if (rank == 1)
        MPI_Barrier(MPI_COMM_WORLD);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 2}, NULL);
    fake_gpu_launch("before", 0, 1);
    nvtxRangePushA("step");
    fake_gpu_launch("endless", 0, 1e6);
    fake_gpu_select(0, 3);
    fake_gpu_launch("beside", 0, 1);
    fake_gpu_copy(device, FAKE_DEVICE, pinned, FAKE_PINNED, 10);
    fake_gpu_select(0, 7);
    while (polls && !fake_gpu_query())
        usleep(100);
    fake_gpu_synchronize();
}

// None of these calls is a cancellation point.
static void *work_while_cancelled(void *has_finished)
{
    pthread_cancel(pthread_self());
    nvtxRangePushA("step");
    fake_gpu_launch("last", 0, 1);
    fake_gpu_free(fake_gpu_allocate(FAKE_DEVICE, SIZE));
    nvtxRangePop();
    *(bool *)has_finished = true;
    pthread_testcancel();
    return NULL;
}

static void cancelled(void)
{
    pthread_t thread;
    bool has_finished = false;
    void *result = NULL;
    pthread_create(&thread, NULL, work_while_cancelled, &has_finished);
    pthread_join(thread, &result);
    printf("%s, %s\n", has_finished ? "finished" : "cut short",
           result == PTHREAD_CANCELED ? "cancelled" : "returned");
    fake_gpu_synchronize();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    const char *job = argc > 1 ? argv[1] : "";
    fake_gpu_start(strcmp(job, "shared") == 0 ? (unsigned)rank : 0);
    device = fake_gpu_allocate(FAKE_DEVICE, SIZE);
    pinned = fake_gpu_allocate(FAKE_PINNED, SIZE);
    pageable = fake_gpu_allocate(FAKE_PAGEABLE, SIZE);
    if (strcmp(job, "staged") == 0)
        staged();
    else if (strcmp(job, "staged_late") == 0)
        staged_late();
    else if (strcmp(job, "buffers") == 0)
        buffers();
    else if (strcmp(job, "shared") == 0)
        shared();
    else if (strcmp(job, "launches") == 0)
        launches();
    else if (strcmp(job, "slow_polls") == 0)
        slow_polls();
    else if (strcmp(job, "cancelled") == 0)
        cancelled();
    else
        hang(strcmp(job, "polling") == 0, strcmp(job, "killed") == 0 ? SIGKILL : SIGTERM);
    return MPI_Finalize();
}
