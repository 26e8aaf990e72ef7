// Launches an empty kernel many times, and prints the nanoseconds for each launch.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void nothing()
{
}

static bool launch(long count)
{
    for (long i = 0; i < count; i++)
        nothing<<<1, 1>>>();
    return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 300000;
    if (!launch(10000))
        return 1;
    auto start = std::chrono::steady_clock::now();
    if (!launch(count))
        return 1;
    std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    printf("launch_ns %.1f\n", taken.count() / static_cast<double>(count));
}
