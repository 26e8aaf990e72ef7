#include "fake_gpu.h"

#include "fake_cupti.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum call {
    ALLOCATE_PINNED = FAKE_PINNED,
    ALLOCATE,
    ALLOCATE_MANAGED,
    FREE,
    LAUNCH,
    COPY,
    SYNCHRONIZE,
    QUERY,
    CALLS
};

static const char *const names[CALLS][2] = {
    [ALLOCATE_PINNED] = {"cudaHostAlloc_v3020", "cuMemHostAlloc"},
    [ALLOCATE] = {"cudaMalloc_v3020", "cuMemAlloc_v2"},
    [ALLOCATE_MANAGED] = {"cudaMallocManaged_v6000", "cuMemAllocManaged"},
    [FREE] = {"cudaFree_v3020", "cuMemFree_v2"},
    [LAUNCH] = {"cudaLaunchKernel_ptsz_v7000", "cuLaunchKernel_ptsz"},
    [COPY] = {"cudaMemcpyAsync_v3020", "cuMemcpyAsync"},
    [SYNCHRONIZE] = {"cudaStreamSynchronize_v3020", "cuStreamSynchronize"},
    [QUERY] = {"cudaStreamQuery_v3020", "cuStreamQuery"},
};

static double ticks_per_ms;
static uint32_t correlation;
static uint32_t device;
static uint32_t stream = 7;
static uint64_t busy_until[2][16]; // by device and stream

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

bool fake_gpu_try_start(unsigned first)
{
    for (enum call call = ALLOCATE_PINNED; call < CALLS; call++) {
        fake_cupti_name_call(CUPTI_CB_DOMAIN_RUNTIME_API, call, names[call][0]);
        fake_cupti_name_call(CUPTI_CB_DOMAIN_DRIVER_API, call, names[call][1]);
    }
    if (!fake_cupti_start())
        return false;
    double began_ms = milliseconds();
    uint64_t began_ticks = fake_cupti_ticks();
    usleep(50000);
    ticks_per_ms = (double)(fake_cupti_ticks() - began_ticks) / (milliseconds() - began_ms);
    bool hides_second = getenv("FAKE_GPU_ONE_VISIBLE");
    for (uint32_t id = 0; id < 2; id++) {
        CUpti_ActivityDevice4 record = {.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                        .id = id,
                                        .name = "Fake",
                                        .isCudaVisible = id == 0 || !hides_second,
                                        .uuid.bytes[0] = (char)((first + id) % 2),
                                        .computeCapabilityMajor = 8,
                                        .numMultiprocessors = 10,
                                        .numThreadsPerWarp = 32,
                                        .maxWarpsPerMultiprocessor = 64,
                                        .maxThreadsPerBlock = 1024,
                                        .maxRegistersPerBlock = 65536,
                                        .maxRegistersPerMultiprocessor = 65536,
                                        .maxSharedMemoryPerBlock = 49152,
                                        .maxSharedMemoryPerMultiprocessor = 167936};
        fake_cupti_add_record(&record, sizeof record, 0);
    }
    return true;
}

void fake_gpu_start(unsigned first)
{
    if (!fake_gpu_try_start(first))
        exit(3);
}

void fake_gpu_select(unsigned ordinal, unsigned stream_id)
{
    device = ordinal;
    stream = stream_id;
}

// The runtime's call goes round the driver's.
static void report(enum call call, CUpti_ApiCallbackSite site, const uintptr_t *arguments, const char *kernel,
                   CUresult result)
{
    bool enters = site == CUPTI_API_ENTER;
    correlation += enters;
    CUpti_CallbackData data = {.callbackSite = site,
                               .functionParams = arguments,
                               .functionReturnValue = &result,
                               .symbolName = kernel,
                               .context = device ? (CUcontext)2 : (CUcontext)1,
                               .correlationId = correlation};
    fake_cupti_call(enters ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, call, &data);
    fake_cupti_call(enters ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, call, &data);
}

static void make(enum call call, const uintptr_t *arguments, const char *kernel, CUresult result)
{
    report(call, CUPTI_API_ENTER, arguments, kernel, CUDA_SUCCESS);
    report(call, CUPTI_API_EXIT, arguments, kernel, result);
}

void *fake_gpu_allocate(enum fake_memory memory, size_t bytes)
{
    void *address = calloc(1, bytes);
    if (memory != FAKE_PAGEABLE)
        make((enum call)memory, (const uintptr_t[]){(uintptr_t)&address, bytes}, NULL, CUDA_SUCCESS);
    return address;
}

// The address stays valid, as pageable memory.
void fake_gpu_free(void *memory)
{
    make(FREE, (const uintptr_t[]){(uintptr_t)memory}, NULL, CUDA_SUCCESS);
}

// Returns the start.
static uint64_t occupy(double delay_ms, double length_ms)
{
    uint64_t start = fake_cupti_ticks() + (uint64_t)(int64_t)(delay_ms * ticks_per_ms);
    start = start > busy_until[device][stream] ? start : busy_until[device][stream];
    busy_until[device][stream] = start + (uint64_t)(length_ms * ticks_per_ms);
    return start;
}

#define ON_STREAM(record, delay_ms, length_ms)                                                               \
    ((record).start = occupy(delay_ms, length_ms), (record).end = busy_until[device][stream],                \
     (record).deviceId = device, (record).contextId = device + 1, (record).streamId = stream + 100 * device, \
     (record).correlationId = correlation)

void fake_gpu_launch(const char *kernel, double delay_ms, double length_ms)
{
    CUpti_ActivityKernel9 record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = kernel,
                                    .registersPerThread = 64,
                                    .gridX = 250,
                                    .gridY = 1,
                                    .gridZ = 1,
                                    .blockX = 100,
                                    .blockY = 1,
                                    .blockZ = 1};
    make(LAUNCH, NULL, kernel, CUDA_SUCCESS);
    ON_STREAM(record, delay_ms, length_ms);
    fake_cupti_add_record(&record, sizeof record, record.end);
}

void fake_gpu_copy(void *to, enum fake_memory to_memory, const void *from, enum fake_memory from_memory,
                   size_t bytes)
{
    static const uint8_t kinds[] = {CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                    CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED};
    struct {
        CUpti_ActivityMemcpy5 copy;
        uint64_t count;
    } record = {{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                 .srcKind = kinds[from_memory],
                 .dstKind = kinds[to_memory],
                 .bytes = bytes,
                 .copyKind = from_memory < FAKE_DEVICE ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                             : to_memory < FAKE_DEVICE ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                                       : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD},
                1};
    memmove(to, from, bytes);
    make(COPY, (const uintptr_t[]){(uintptr_t)to, (uintptr_t)from, bytes}, NULL, CUDA_SUCCESS);
    ON_STREAM(record.copy, 0, 1);
    fake_cupti_add_record(&record, sizeof record, record.copy.end);
}

void fake_gpu_copy_to_peer(void *to, const void *from, size_t bytes)
{
    CUpti_ActivityMemcpyPtoP4 record = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                        .bytes = bytes,
                                        .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                        .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                        .srcDeviceId = device,
                                        .dstDeviceId = 1 - device};
    make(COPY, (const uintptr_t[]){(uintptr_t)to, (uintptr_t)from, bytes}, NULL, CUDA_SUCCESS);
    ON_STREAM(record, 0, 1);
    fake_cupti_add_record(&record, sizeof record, record.end);
}

void fake_gpu_synchronize(void)
{
    const uintptr_t arguments[] = {stream + 100 * device};
    report(SYNCHRONIZE, CUPTI_API_ENTER, arguments, NULL, CUDA_SUCCESS);
    while (fake_cupti_ticks() < busy_until[device][stream])
        usleep(200);
    report(SYNCHRONIZE, CUPTI_API_EXIT, arguments, NULL, CUDA_SUCCESS);
}

bool fake_gpu_query(void)
{
    bool is_idle = fake_cupti_ticks() >= busy_until[device][stream];
    make(QUERY, NULL, NULL, is_idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
    return is_idle;
}

void fake_gpu_query_slowly(bool is_idle, double length_ms)
{
    report(QUERY, CUPTI_API_ENTER, NULL, NULL, CUDA_SUCCESS);
    for (double end_ms = milliseconds() + length_ms; milliseconds() < end_ms;)
        continue;
    report(QUERY, CUPTI_API_EXIT, NULL, NULL, is_idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}
