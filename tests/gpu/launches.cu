// Launches through both APIs, a sweep of configurations, and kernels that stall for known reasons.
#include "common.cuh"

#include <cuda_occupancy.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <thread>
#include <utility>

static const char EMPTY_KERNEL[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry loaded() { ret; }\n";

static void launch_through_driver(int count)
{
    CUmodule module;
    CUfunction function;
    check(DRIVER(cuModuleLoadData)(&module, EMPTY_KERNEL));
    check(DRIVER(cuModuleGetFunction)(&function, module, "loaded"));
    CUlaunchConfig config = {};
    config.gridDimX = config.gridDimY = config.gridDimZ = config.blockDimX = config.blockDimY =
        config.blockDimZ = 1;
    for (int i = 0; i < count; i++) {
        check(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
        check(DRIVER(cuLaunchKernelEx)(&config, function, nullptr, nullptr));
    }
    check(DRIVER(cuStreamSynchronize)(nullptr));
}

static void launch_in_own_context()
{
    CUcontext context;
#if CUDA_VERSION >= 13000
    check(DRIVER(cuCtxCreate)(&context, nullptr, 0, 0));
#else
    check(DRIVER(cuCtxCreate)(&context, 0, 0));
#endif
    launch_through_driver(5);
    check(DRIVER(cuCtxDestroy)(context));
}

// The second kernel waits 30 ms for the first, on another stream.
static void everything()
{
    cudaStream_t streams[2];
    cudaEvent_t event;
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreate(&event));
    nvtxNameCudaStreamA(streams[1], "follower");
    nvtxRangePushA("driver");
    launch_through_driver(10);
    nvtxRangePop();
    std::thread(launch_in_own_context).join();

    spin<<<1, 1, 0, streams[0]>>>(30000000);
    check(cudaEventRecord(event, streams[0]));
    check(cudaStreamWaitEvent(streams[1], event));
    nvtxRangePushA("runtime");
    spin<<<1, 1, 0, streams[1]>>>(1000000);
    nvtxRangePop();
    for (done["polls"] = 1; cudaEventQuery(event) == cudaErrorNotReady; done["polls"]++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check(cudaStreamSynchronize(streams[1]));
}

// `Values` sets the registers. `Case` only gives each configuration a name of its own.
template <int Values, int Case> static __global__ void sweep(float *out)
{
    float values[Values];
#pragma unroll
    for (int i = 0; i < Values; i++)
        values[i] = out ? out[i] : 0;
    for (int round = 0; out && round < out[0]; round++)
#pragma unroll
        for (int i = 0; i < Values; i++)
            values[i] = values[i] * values[(i + 1) % Values] + 1;
#pragma unroll
    for (int i = 0; out && i < Values; i++)
        out[i] = values[i];
}

static void try_configuration(void (*kernel)(float *), int values, int number)
{
    static const int block_sizes[] = {1, 33, 64, 100, 256, 500, 768, 1024};
    static const int shared_sizes[] = {0, 3000, 20000, 49152, 90000};
    const int threads = block_sizes[number % 8];
    const int shared = shared_sizes[number / 8];
    cudaDeviceProp device;
    cudaFuncAttributes function;
    int resident;
    check(cudaGetDeviceProperties(&device, 0));
    if (static_cast<size_t>(shared) > device.sharedMemPerBlockOptin)
        return;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    check(cudaFuncGetAttributes(&function, kernel));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, shared));
    if (threads > function.maxThreadsPerBlock || resident == 0)
        return;
    kernel<<<1000, threads, shared>>>(nullptr);
    cudaOccDeviceProp described(device);
    cudaOccFuncAttributes attributes(function);
    cudaOccDeviceState state;
    cudaOccResult result = {};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &described, &attributes, &state, threads, shared);
    std::string name = std::to_string(values) + ", " + std::to_string(number);
    done["resident " + name] = resident;
    done["factors " + name] = result.limitingFactors;
    done["multiprocessors"] = device.multiProcessorCount;
    done["warps"] = device.maxThreadsPerMultiProcessor / device.warpSize;
}

template <int... Cases> static void try_all(std::integer_sequence<int, Cases...>)
{
    (try_configuration(sweep<1, Cases>, 1, Cases), ...);
    (try_configuration(sweep<40, Cases>, 40, Cases), ...);
    (try_configuration(sweep<100, Cases>, 100, Cases), ...);
}

static void occupancy()
{
    try_all(std::make_integer_sequence<int, 40>());
    check(cudaDeviceSynchronize());
}

static __global__ void chase(const unsigned *next, unsigned mask, unsigned *out)
{
    unsigned place = (blockIdx.x * blockDim.x + threadIdx.x) * 977;
    for (unsigned i = 0; i < 2000; i++)
        place += next[place & mask] + 40961 * i;
    *out = place;
}

static __global__ void straggle()
{
    if (threadIdx.x == 0)
        spin_for(50000000);
    __syncthreads();
}

static void stalls()
{
    const unsigned count = 1 << 26;
    unsigned *memory;
    check(cudaMalloc(&memory, (count + 1) * sizeof *memory));
    check(cudaMemset(memory, 0, count * sizeof *memory));
    for (int i = 0; i < 5; i++) {
        chase<<<1024, 256>>>(memory, count - 1, memory + count);
        straggle<<<128, 1024>>>();
    }
    check(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    return play({{"everything", everything}, {"occupancy", occupancy}, {"stalls", stalls}}, argc, argv);
}
