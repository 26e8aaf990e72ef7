// Launches an empty kernel many times, and prints the nanoseconds for each: in the best batch, and on
// average. With a second number, the kernels are the nodes of a graph of that size.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void nothing()
{
}

// More than one of our buffers holds, so that each batch pays for changing them.
static const long BATCH = 10000;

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
    if (!launch(BATCH, graph, nodes))
        return 1;
    long batches = std::max(count / BATCH, 1L);
    double best_ns = 1e18;
    double total_ns = 0;
    for (long i = 0; i < batches; i++) {
        auto start = std::chrono::steady_clock::now();
        if (!launch(BATCH, graph, nodes))
            return 1;
        std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
        best_ns = std::min(best_ns, taken.count());
        total_ns += taken.count();
    }
    printf("launch_ns %.1f mean_ns %.1f kernels %ld\n", best_ns / BATCH,
           total_ns / static_cast<double>(batches * BATCH), (batches + 1) * BATCH);
}
