// Long runs, and runs that end or pause in awkward ways.
#include "common.cuh"

#include <cuda_profiler_api.h>

#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" __global__ void tick()
{
}

static void ticks(long count, cudaStream_t stream = nullptr)
{
    for (long i = 0; i < count; i++)
        tick<<<1, 1, 0, stream>>>();
    check(cudaStreamSynchronize(stream));
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// A tenth of the kernels are launched one by one, and the rest are nodes of a graph.
static void many()
{
    const long nodes = 900;
    const long rounds = atol(getenv("KERNELS")) / 1000;
    cudaStream_t stream = new_stream();
    cudaGraph_t plan;
    cudaGraphExec_t graph;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (long i = 0; i < nodes; i++)
        tick<<<1, 1, 0, stream>>>();
    check(cudaStreamEndCapture(stream, &plan));
    check(cudaGraphInstantiate(&graph, plan, 0));
    for (long round = 1; round <= rounds; round++) {
        check(cudaGraphLaunch(graph, stream));
        ticks(1000 - nodes, stream);
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        done[round <= rounds / 10 ? "early_peak_kib" : "peak_kib"] = usage.ru_maxrss;
    }
}

static void reset()
{
    char *memory;
    for (int count : {10, 20}) {
        check(cudaMalloc(&memory, 1 << 20));
        ticks(count);
        check(cudaDeviceReset());
    }
}

static void forked()
{
    ticks(10);
    pid_t child = fork();
    if (child == 0)
        exit(7);
    int status;
    waitpid(child, &status, 0);
    done["child"] = WEXITSTATUS(status);
    ticks(20);
}

static void window()
{
    ticks(10);
    check(cudaProfilerStart());
    for (int i = 0; i < 20; i++)
        spin<<<1, 1>>>(1000000);
    check(cudaProfilerStop());
    ticks(40);
}

static void lengthy()
{
    ticks(10);
    spin<<<1, 1>>>(5000000000);
    ticks(20, new_stream());
    check(cudaDeviceSynchronize());
}

static void abrupt()
{
    ticks(10);
    _exit(0);
}

static void unfinished()
{
    ticks(10);
    spin<<<1, 1>>>(3000000000);
}

// The GPU always has work queued, so no buffer is ever free of unfinished records.
static void killed()
{
    cudaEvent_t events[2];
    for (cudaEvent_t &event : events)
        check(cudaEventCreate(&event));
    for (int step = 0; step < 300; step++) {
        spin<<<1, 1>>>(10000000);
        check(cudaEventRecord(events[step % 2]));
        check(cudaEventSynchronize(events[1 - step % 2]));
    }
    raise(SIGKILL);
}

static void start_hanging()
{
    cudaStream_t other = new_stream();
    ticks(10);
    alarm(3);
    spin<<<1, 1>>>(6000000000);
    ticks(20, other);
}

static void hang()
{
    start_hanging();
    cudaDeviceSynchronize();
}

static void hang_until_killed()
{
    signal(SIGALRM, [](int) { raise(SIGKILL); });
    hang();
}

static void hang_in_copy()
{
    char *memory;
    char byte;
    check(cudaMalloc(&memory, 1));
    ticks(10);
    alarm(3);
    spin<<<1, 1>>>(6000000000);
    cudaMemcpy(&byte, memory, 1, cudaMemcpyDeviceToHost);
}

static void hang_polling()
{
    cudaEvent_t event;
    check(cudaEventCreate(&event));
    start_hanging();
    check(cudaEventRecord(event));
    while (cudaEventQuery(event) == cudaErrorNotReady)
        continue;
}

int main(int argc, char **argv)
{
    return play({{"many", many},
                 {"reset", reset},
                 {"forked", forked},
                 {"window", window},
                 {"lengthy", lengthy},
                 {"unfinished", unfinished},
                 {"killed", killed},
                 {"hang", hang},
                 {"hang_until_killed", hang_until_killed},
                 {"abrupt", abrupt},
                 {"hang_in_copy", hang_in_copy},
                 {"hang_polling", hang_polling}},
                argc, argv);
}
