// Kernels, copies, streams and a graph, with known answers.
#include "common.cuh"

#include <thread>
#include <unistd.h>
#include <vector>

__global__ void branch(unsigned long long nanoseconds)
{
    spin_for(nanoseconds);
}

extern "C" __global__ void tick()
{
}

__global__ void tiled(float *out)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[255 - threadIdx.x];
}

namespace physics::discretisation
{
template <typename T, int Order> struct runge_kutta_integrator_with_adaptive_steps {
};
template <typename Scheme> struct boundary_conditions_applied_after {
};
template <typename Policy> __global__ void advance(Policy, const double *, const double *, double *, int)
{
}
} // namespace physics::discretisation

static void copy(void *to, const void *from, size_t bytes, const std::string &way)
{
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    done["copies " + way]++;
    done["bytes " + way] += static_cast<long>(bytes);
}

static void copies()
{
    const size_t size = 1 << 20;
    std::vector<char> pageable(size);
    void *pinned;
    void *device;
    void *other;
    check(cudaMallocHost(&pinned, size));
    check(cudaMalloc(&device, size));
    check(cudaMalloc(&other, size));
    for (int i = 0; i < 3; i++)
        copy(device, pageable.data(), size, "host device");
    for (int i = 0; i < 4; i++)
        copy(device, pinned, size / 2, "pinned device");
    for (int i = 0; i < 5; i++)
        copy(other, device, size / 4, "device device");
    for (int i = 0; i < 6; i++)
        copy(pageable.data(), device, size / 8, "device host");
    std::thread([&] { copy(pinned, device, 1000, "device pinned"); }).join();
    for (int i = 0; i < 7; i++, done["memsets"]++)
        check(cudaMemset(device, 0, size));
    for (int i = 0; i < 9; i++, done["tiled"]++)
        tiled<<<dim3(3, 2), dim3(32, 4, 2), 512>>>(static_cast<float *>(device));
}

static void ticks(int count)
{
    for (int i = 0; i < count; i++)
        tick<<<1, 1>>>();
    check(cudaDeviceSynchronize());
}

// Two streams that overlap for 20 ms.
static void streams()
{
    cudaStream_t stream[2];
    for (cudaStream_t &each : stream)
        check(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
    for (cudaStream_t each : stream)
        spin<<<1, 1, 0, each>>>(20000000);
    check(cudaDeviceSynchronize());
    done["spin"] += 2;
}

// A graph of independent nodes, which run at once.
static void graph()
{
    const int nodes = 3;
    unsigned long long nanoseconds = 2000000;
    void *arguments[] = {&nanoseconds};
    cudaKernelNodeParams parameters = {
        reinterpret_cast<void *>(branch), dim3(1), dim3(1), 0, arguments, nullptr};
    cudaGraph_t plan;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    check(cudaGraphCreate(&plan, 0));
    for (int i = 0; i < nodes; i++)
        check(cudaGraphAddKernelNode(&node, plan, nullptr, 0, &parameters));
    check(cudaGraphInstantiate(&executable, plan, 0));
    for (int i = 0; i < 2; i++, done["branch"] += nodes)
        check(cudaGraphLaunch(executable, nullptr));
    check(cudaDeviceSynchronize());
}

static void everything()
{
    using namespace physics::discretisation;
    copies();
    // Long enough for a periodic flush, so that there is more than one buffer.
    ticks(100);
    usleep(700000);
    std::thread(ticks, 50).join();
    ticks(100);
    done["tick"] = 250;
    streams();
    graph();
    advance<<<1, 32>>>(
        boundary_conditions_applied_after<runge_kutta_integrator_with_adaptive_steps<double, 4>>{}, nullptr,
        nullptr, nullptr, 0);
    check(cudaDeviceSynchronize());
    done["advance"] = 1;
}

int main(int argc, char **argv)
{
    return play({{"everything", everything}}, argc, argv);
}
