// For one rank, but `staging`, which takes two and a CUDA-aware MPI, and `gpu_turns`, which is repaired by
// running one rank in place of two.
#include "../gpu/common.cuh"
#include "flaws.h"

#include <chrono>
#include <cstring>
#include <vector>

constexpr size_t MIB = 1 << 20;
constexpr int THREADS = 256;

// Open MPI copies from device to device only if CUDA has started before it.
const cudaError_t started = cudaFree(nullptr);

static int multiprocessors()
{
    int count = 0;
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

// Fills every multiprocessor.
static int full_wave()
{
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, spin, THREADS, 0));
    return blocks * multiprocessors();
}

static __global__ void scale(float *values, size_t count)
{
    size_t i = blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x;
    if (i < count)
        values[i] = 0.5F * values[i] + 1;
}

static __global__ void iterate(float *values, int turns)
{
    size_t i = blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x;
    float value = values[i];
    for (int turn = 0; turn < turns; turn++)
        value = value * value * 0.25F + 0.5F;
    values[i] = value;
}

template <typename Item> static Item *on_device(size_t bytes)
{
    Item *memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemset(memory, 0, bytes));
    return memory;
}

static char *pinned(size_t bytes)
{
    char *memory = nullptr;
    check(cudaMallocHost(&memory, bytes));
    return memory;
}

template <typename Step> static void repeat(int steps, Step step)
{
    check(cudaDeviceSynchronize());
    start_timing();
    for (int i = 0; i < steps; i++)
        step(i);
    check(cudaDeviceSynchronize());
    stop_timing();
}

static void staging(bool repaired)
{
    const size_t bytes = 8 * MIB;
    char *sent = on_device<char>(bytes);
    char *received = on_device<char>(bytes);
    char *outgoing = pinned(bytes);
    char *incoming = pinned(bytes);
    const int wave = full_wave();
    swap_with_partner(repaired ? sent : outgoing, repaired ? received : incoming, bytes);
    repeat(20, [&](int) {
        spin<<<wave, THREADS>>>(500000);
        if (repaired) {
            check(cudaDeviceSynchronize());
            swap_with_partner(sent, received, bytes);
            return;
        }
        check(cudaMemcpy(outgoing, sent, bytes, cudaMemcpyDeviceToHost));
        swap_with_partner(outgoing, incoming, bytes);
        check(cudaMemcpy(received, incoming, bytes, cudaMemcpyHostToDevice));
    });
}

static void pageable_copies(bool repaired)
{
    const size_t bytes = 64 * MIB;
    std::vector<char> pageable(bytes);
    char *host = repaired ? pinned(bytes) : pageable.data();
    char *device = on_device<char>(bytes);
    const int wave = full_wave();
    repeat(30, [&](int) {
        check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
        spin<<<wave, THREADS>>>(1000000);
        check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
    });
}

static void small_copies(bool repaired)
{
    const size_t row = 512;
    const size_t rows = 200;
    char *host = pinned(rows * row);
    char *device = on_device<char>(rows * row);
    const int wave = full_wave();
    repeat(40, [&](int) {
        for (size_t i = 0; i < rows; i += repaired ? rows : 1)
            check(cudaMemcpy(device + i * row, host + i * row, repaired ? rows * row : row,
                             cudaMemcpyHostToDevice));
        spin<<<wave, THREADS>>>(1000000);
    });
}

static void blocking_copies(bool repaired)
{
    const size_t bytes = 64 * MIB;
    char *host = pinned(bytes);
    char *device = on_device<char>(2 * bytes);
    cudaStream_t streams[2];
    cudaEvent_t computed;
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreate(&stream));
    check(cudaEventCreateWithFlags(&computed, cudaEventDisableTiming));
    const int wave = full_wave();
    repeat(60, [&](int step) {
        cudaStream_t stream = repaired ? streams[step % 2] : nullptr;
        if (repaired) {
            check(cudaMemcpyAsync(device + step % 2 * bytes, host, bytes, cudaMemcpyHostToDevice, stream));
            check(cudaStreamWaitEvent(stream, computed));
        } else {
            check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
        }
        spin<<<wave, THREADS, 0, stream>>>(2000000);
        check(cudaEventRecord(computed, stream));
    });
}

static __attribute__((noinline)) void prepare_step(std::chrono::microseconds length)
{
    for (auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;) {
    }
}

static void needless_sync(bool repaired)
{
    const int wave = full_wave();
    repeat(2000, [&](int) {
        prepare_step(std::chrono::microseconds(15));
        spin<<<wave, THREADS>>>(40000);
        if (!repaired)
            check(cudaDeviceSynchronize());
    });
}

static void allocation_in_loop(bool repaired)
{
    const size_t count = 64 * MIB;
    float *kept = on_device<float>(count * sizeof(float));
    repeat(200, [&](int) {
        float *scratch = kept;
        if (!repaired)
            check(cudaMalloc(&scratch, count * sizeof(float)));
        scale<<<count / THREADS, THREADS>>>(scratch, count);
        if (!repaired)
            check(cudaFree(scratch));
    });
}

static void migration(bool repaired)
{
    const size_t count = MIB / 4;
    float *values = nullptr;
    check(cudaMallocManaged(&values, count * sizeof(float)));
    const int wave = full_wave();
    repeat(40, [&](int) {
        if (repaired)
            check(cudaMemset(values, 0, count * sizeof(float)));
        else
            memset(values, 0, count * sizeof(float));
        scale<<<count / THREADS, THREADS>>>(values, count);
        spin<<<wave, THREADS>>>(500000);
        check(cudaDeviceSynchronize());
    });
}

static void launch_bound(bool repaired)
{
    const size_t count = 4096;
    float *values = on_device<float>(count * sizeof(float));
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    auto step = [&] {
        for (int i = 0; i < 100; i++)
            scale<<<count / THREADS, THREADS, 0, stream>>>(values, count);
    };
    cudaGraph_t graph;
    cudaGraphExec_t executable = nullptr;
    if (repaired) {
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        step();
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiate(&executable, graph, 0));
    }
    repeat(100, [&](int) { repaired ? check(cudaGraphLaunch(executable, stream)) : step(); });
}

static void low_occupancy(bool repaired)
{
    const size_t count = 64 * MIB;
    float *values = on_device<float>(count * sizeof(float));
    const int unused_shared = repaired ? 0 : 96 << 10;
    check(cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, unused_shared));
    repeat(200, [&](int) { scale<<<count / THREADS, THREADS, unused_shared>>>(values, count); });
}

static void partial_warps(bool repaired)
{
    const int threads = repaired ? 320 : 40;
    const int count = 320 * 16384;
    float *values = on_device<float>(count * sizeof(float));
    repeat(50, [&](int) { iterate<<<count / threads, threads>>>(values, 5000); });
}

// The same work, as a little over one wave of long blocks or as many short ones.
static void tail(bool repaired)
{
    const int pieces = repaired ? 16 : 1;
    const int blocks = (full_wave() + 8) * pieces;
    repeat(50, [&](int) { spin<<<blocks, THREADS>>>(2000000 / pieces); });
}

static void gpu_turns(bool)
{
    const int wave = full_wave();
    repeat(1000 / rank_count, [&](int) {
        spin<<<wave, THREADS>>>(50000);
        check(cudaDeviceSynchronize());
        char token[2] = {};
        if (rank_count > 1)
            swap_with_partner(&token[0], &token[1], 1);
    });
}

static __attribute__((noinline)) void relax_on_host(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int turn = 0; turn < 100; turn++)
            values[i] = values[i] * values[i] * 0.25F + 0.5F;
}

static void hot_cpu_loop(bool repaired)
{
    const size_t count = 1 << 15;
    auto *host = reinterpret_cast<float *>(pinned(count * sizeof(float)));
    float *device = on_device<float>(count * sizeof(float));
    const int wave = full_wave();
    repeat(30, [&](int) {
        spin<<<wave, THREADS>>>(3000000);
        if (repaired) {
            iterate<<<count / THREADS, THREADS>>>(device, 100);
            return;
        }
        check(cudaMemcpy(host, device, count * sizeof(float), cudaMemcpyDeviceToHost));
        relax_on_host(host, count);
        check(cudaMemcpy(device, host, count * sizeof(float), cudaMemcpyHostToDevice));
    });
}

#define FLAW(rule)  \
    {               \
#rule, rule \
    }
const struct flaw flaws[] = {
    FLAW(staging),       FLAW(pageable_copies),    FLAW(small_copies), FLAW(blocking_copies),
    FLAW(needless_sync), FLAW(allocation_in_loop), FLAW(migration),    FLAW(launch_bound),
    FLAW(low_occupancy), FLAW(partial_warps),      FLAW(tail),         FLAW(gpu_turns),
    FLAW(hot_cpu_loop),  {nullptr, nullptr}};
