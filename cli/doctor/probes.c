#include "cli/doctor/probes.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int answer(int status, const char *text)
{
    puts(text);
    fflush(stdout);
    return status;
}

static int probe_cpu(void)
{
    struct timespec used = {0};
    while (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0 && used.tv_sec == 0 &&
           used.tv_nsec < REEF_PROBE_CPU_NS)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return 0;
}

static int refuse_library(const char *name)
{
    const char *cause = dlerror();
    bool is_absent = strncmp(cause, name, strlen(name)) == 0 && strstr(cause, "No such file");
    return answer(is_absent ? REEF_PROBE_FOUND_NOTHING : REEF_PROBE_FAILED, cause);
}

// These two calls take no handles, and so are the same in every MPI.
static int probe_mpi(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    Dl_info file;
    if (!library)
        return refuse_library(name);
    if (!dladdr(dlsym(library, "MPI_Init"), &file))
        return answer(REEF_PROBE_FAILED, "it has no MPI_Init");
    answer(0, file.dli_fname);
    int (*init)(int *, char ***) = dlsym(RTLD_DEFAULT, "MPI_Init");
    int (*finalize)(void) = dlsym(RTLD_DEFAULT, "MPI_Finalize");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return init(NULL, NULL) != 0 || finalize() != 0;
}

// The driver's own interface needs no toolkit, and it compiles this for whatever GPU is there.
static const char kernel_source[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                    ".visible .entry " REEF_PROBE_KERNEL "()\n{\nret;\n}\n";

static struct {
    void *library;
    const char *last_call;
    int result;
} cuda;

// All of the driver's arguments are integers or pointers, so they can be passed as machine words.
enum { MOST_ARGUMENTS = 11 };
static bool call(const char *name, const uintptr_t word[MOST_ARGUMENTS])
{
    enum { NOT_FOUND = 500 };
    typedef uintptr_t w;
    int (*function)(w, w, w, w, w, w, w, w, w, w, w) = dlsym(cuda.library, name);
    cuda.last_call = name;
    cuda.result = function ? function(word[0], word[1], word[2], word[3], word[4], word[5], word[6], word[7],
                                      word[8], word[9], word[10])
                           : NOT_FOUND;
    return cuda.result == 0;
}
#define CALL(name, ...) call(#name, (const uintptr_t[MOST_ARGUMENTS]){__VA_ARGS__})
#define AT(object) ((uintptr_t)(object))

static int refuse_gpu(void)
{
    enum { STUB_LIBRARY = 34, NO_DEVICE = 100 };
    const char *failed_call = cuda.last_call;
    int result = cuda.result;
    const char *error = "an error";
    CALL(cuGetErrorName, (uintptr_t)result, AT(&error));
    printf("%s answers %s (%d)\n", failed_call, error ? error : "an error", result);
    return result == NO_DEVICE || result == STUB_LIBRARY ? REEF_PROBE_FOUND_NOTHING : REEF_PROBE_FAILED;
}

static int probe_gpu(void)
{
    enum { ATTACH_GLOBAL = 1, WARP = 32 };
    static const char bytes[REEF_PROBE_COPY_BYTES];
    cuda.library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!cuda.library)
        return refuse_library("libcuda.so.1");
    int version = 0;
    int count = 0;
    int device = 0;
    char name[128] = "";
    uintptr_t context = 0;
    uintptr_t memory = 0;
    uintptr_t module = 0;
    uintptr_t kernel = 0;
    bool has_run = CALL(cuInit, 0) && CALL(cuDriverGetVersion, AT(&version)) &&
                   CALL(cuDeviceGetCount, AT(&count)) && CALL(cuDeviceGet, AT(&device), 0) &&
                   CALL(cuDeviceGetName, AT(name), sizeof name - 1, (uintptr_t)device) &&
                   CALL(cuDevicePrimaryCtxRetain, AT(&context), (uintptr_t)device) &&
                   CALL(cuCtxSetCurrent, context) && CALL(cuMemAlloc_v2, AT(&memory), sizeof bytes) &&
                   CALL(cuMemcpyHtoD_v2, memory, AT(bytes), sizeof bytes) &&
                   CALL(cuModuleLoadData, AT(&module), AT(kernel_source)) &&
                   CALL(cuModuleGetFunction, AT(&kernel), module, AT(REEF_PROBE_KERNEL)) &&
                   CALL(cuLaunchKernel, kernel, 1, 1, 1, WARP, 1, 1) && CALL(cuCtxSynchronize, 0);
    if (!has_run)
        return refuse_gpu();
    // Only now would the collector say that it cannot follow migrations.
    CALL(cuMemAllocManaged, AT(&memory), sizeof bytes, ATTACH_GLOBAL);
    printf("%s (the first of %d, driver for CUDA %d.%d)\n", name, count, version / 1000, version % 1000 / 10);
    return 0;
}

int reef_run_probe(char **arguments)
{
    alarm(REEF_PROBE_SECONDS);
    if (arguments[0] && arguments[1] && strcmp(arguments[0], "mpi") == 0)
        return probe_mpi(arguments[1]);
    return arguments[0] && strcmp(arguments[0], "gpu") == 0 ? probe_gpu() : probe_cpu();
}
