// What the programs for a real GPU share. Each picks a scenario by its argument, and prints what it did as
// JSON.
#ifndef TESTS_COMMON_CUH
#define TESTS_COMMON_CUH

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline std::map<std::string, long> done;

inline void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static __device__ void spin_for(unsigned long long nanoseconds)
{
    unsigned long long start;
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

static __global__ void spin(unsigned long long nanoseconds)
{
    spin_for(nanoseconds);
}

inline void check(CUresult result)
{
    check(static_cast<cudaError_t>(result));
}

// Through the runtime, so that the programs link, and start, on a machine without the driver.
#define DRIVER(function) (reinterpret_cast<decltype(&function)>(driver_function(#function)))

inline void *driver_function(const char *name)
{
    void *function = nullptr;
#if CUDART_VERSION >= 12050
    check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
#else
    check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
    return function;
}

inline int play(const std::map<std::string, void (*)()> &scenarios, int argc, char **argv)
{
    auto scenario = scenarios.find(argc > 1 ? argv[1] : "everything");
    if (scenario == scenarios.end())
        return 2;
    scenario->second();
    const char *separator = "";
    printf("{");
    for (const auto &[name, count] : done) {
        printf("%s\"%s\": %ld", separator, name.c_str(), count);
        separator = ", ";
    }
    printf("}\n");
    return 0;
}

#endif
