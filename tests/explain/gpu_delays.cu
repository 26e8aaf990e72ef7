// For two ranks. Rank 0 plants 200 ms, in four rounds; there is nothing to repair.
#include "../gpu/common.cuh"
#include "flaws.h"

#include <chrono>

constexpr unsigned long long DELAY_NS = 50000000;

static __global__ void slow_kernel()
{
    spin_for(DELAY_NS);
}

static __attribute__((noinline)) void slow_function()
{
    auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(DELAY_NS);
    while (std::chrono::steady_clock::now() < end)
        for (volatile int turns = 20000; turns > 0;)
            turns = turns - 1;
}

// The other rank waits for each round, and has no GPU.
template <typename Round> static void play_rounds(Round round)
{
    cudaStream_t streams[2] = {};
    cudaEvent_t event = nullptr;
    if (own_rank == 0) {
        for (cudaStream_t &stream : streams)
            check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaEventCreate(&event));
        cudaFuncAttributes loaded;
        check(cudaFuncGetAttributes(&loaded, slow_kernel));
        spin<<<1, 1>>>(1000);
        check(cudaDeviceSynchronize());
    }
    start_timing();
    for (int i = 0; i < 4; i++) {
        if (own_rank == 0)
            round(streams, event);
        char token[2] = {};
        swap_with_partner(&token[0], &token[1], 1);
    }
    stop_timing();
}

static void stream_sync(bool)
{
    play_rounds([](cudaStream_t *streams, cudaEvent_t) {
        slow_kernel<<<1, 1, 0, streams[0]>>>();
        spin<<<1, 1, 0, streams[0]>>>(1000);
        check(cudaStreamSynchronize(streams[0]));
    });
}

static void other_stream(bool)
{
    play_rounds([](cudaStream_t *streams, cudaEvent_t event) {
        slow_kernel<<<1, 1, 0, streams[0]>>>();
        check(cudaEventRecord(event, streams[0]));
        check(cudaStreamWaitEvent(streams[1], event));
        spin<<<1, 1, 0, streams[1]>>>(1000);
        check(cudaStreamSynchronize(streams[1]));
    });
}

static void blocking_copy(bool)
{
    play_rounds([](cudaStream_t *, cudaEvent_t) {
        static int *device = nullptr;
        int result = 0;
        if (!device)
            check(cudaMalloc(&device, sizeof result));
        slow_kernel<<<1, 1>>>();
        check(cudaMemcpy(&result, device, sizeof result, cudaMemcpyDeviceToHost));
    });
}

static void polling(bool)
{
    play_rounds([](cudaStream_t *streams, cudaEvent_t event) {
        slow_kernel<<<1, 1, 0, streams[0]>>>();
        check(cudaEventRecord(event, streams[0]));
        while (cudaEventQuery(event) == cudaErrorNotReady) {
        }
    });
}

static void idle(bool)
{
    play_rounds([](cudaStream_t *streams, cudaEvent_t) {
        slow_function();
        spin<<<1, 1, 0, streams[0]>>>(1000);
        check(cudaStreamSynchronize(streams[0]));
    });
}

const struct flaw flaws[] = {{"stream_sync", stream_sync},
                             {"other_stream", other_stream},
                             {"blocking_copy", blocking_copy},
                             {"polling", polling},
                             {"idle", idle},
                             {nullptr, nullptr}};
