// Launches an empty kernel many times, and prints the nanoseconds for each. With a second number, the kernels
// are the nodes of a graph of that size.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void nothing()
{
}

static const long WARM_UP = 10000;

static cudaGraphExec_t make_graph(long nodes)
{
    cudaGraph_t plan;
    cudaGraphExec_t graph = nullptr;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    for (long i = 0; i < nodes; i++)
        nothing<<<1, 1, 0, cudaStreamPerThread>>>();
    cudaStreamEndCapture(cudaStreamPerThread, &plan);
    cudaGraphInstantiate(&graph, plan, 0);
    return graph;
}

static bool launch(long count, cudaGraphExec_t graph, long nodes)
{
    for (long i = 0; i < count; i += graph ? nodes : 1) {
        if (graph)
            cudaGraphLaunch(graph, nullptr);
        else
            nothing<<<1, 1>>>();
    }
    return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 300000;
    long nodes = argc > 2 ? atol(argv[2]) : 0;
    cudaGraphExec_t graph = nodes > 0 ? make_graph(nodes) : nullptr;
    if (!launch(WARM_UP, graph, nodes))
        return 1;
    auto start = std::chrono::steady_clock::now();
    if (!launch(count, graph, nodes))
        return 1;
    std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    printf("launch_ns %.1f kernels %ld\n", taken.count() / static_cast<double>(count), WARM_UP + count);
}
