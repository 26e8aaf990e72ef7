#include "tracer/cuda/devices.h"

#include "tracer/core/loss.h"
#include "tracer/core/store.h"
#include "tracer/cuda/memory.h"

#include <cuda_occupancy.h>
#include <stdio.h>

static cudaOccDeviceProp devices[REEF_MOST_DEVICES];
static bool is_any_known;

static void write_uuid(char *text, size_t size, const char *kind, const CUuuid *uuid)
{
    snprintf(text, size, "%s", kind);
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        snprintf(text + strlen(text), 4, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                 (unsigned char)uuid->bytes[i]);
}

static void count_device(bool is_visible)
{
    static uint32_t all;
    static uint32_t visible;
    all++;
    visible += is_visible;
    reef_define(REEF_DEFINE_GPU_COUNTS, REEF_NUMBERS(all, visible), REEF_NO_TEXTS);
}

static void define_device(const CUpti_ActivityDevice4 *device)
{
    count_device(device->isCudaVisible);
    if (!device->isCudaVisible)
        return;
    char uuid[48];
    write_uuid(uuid, sizeof uuid, device->isMigEnabled ? "MIG" : "GPU",
               device->isMigEnabled ? &device->migUuid : &device->uuid);
    reef_define(REEF_DEFINE_DEVICE,
                REEF_NUMBERS(device->id, device->numMultiprocessors, device->maxWarpsPerMultiprocessor,
                             device->numThreadsPerWarp),
                REEF_TEXTS(device->name ? device->name : "", uuid));
    // The record lacks this one. It has been the same on every device since Ampere.
    size_t reserved_shared = device->computeCapabilityMajor >= 8 ? 1024 : 0;
    is_any_known = true;
    devices[device->id % REEF_MOST_DEVICES] = (cudaOccDeviceProp){
        .computeMajor = (int)device->computeCapabilityMajor,
        .computeMinor = (int)device->computeCapabilityMinor,
        .maxThreadsPerBlock = (int)device->maxThreadsPerBlock,
        .maxThreadsPerMultiprocessor = (int)(device->maxWarpsPerMultiprocessor * device->numThreadsPerWarp),
        .regsPerBlock = (int)device->maxRegistersPerBlock,
        .regsPerMultiprocessor = (int)device->maxRegistersPerMultiprocessor,
        .warpSize = (int)device->numThreadsPerWarp,
        .sharedMemPerBlock = device->maxSharedMemoryPerBlock,
        .sharedMemPerMultiprocessor = device->maxSharedMemoryPerMultiprocessor,
        .numSms = (int)device->numMultiprocessors,
        .sharedMemPerBlockOptin = device->maxSharedMemoryPerMultiprocessor - reserved_shared,
        .reservedSharedMemPerBlock = reserved_shared,
    };
}

bool reef_device_or_context_seen(const CUpti_Activity *record)
{
    const CUpti_ActivityContext *context = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE)
        define_device((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT)
        reef_define(REEF_DEFINE_CONTEXT,
                    REEF_NUMBERS(context->contextId, context->deviceId, context->nullStreamId),
                    REEF_NO_TEXTS);
    return record->kind == CUPTI_ACTIVITY_KIND_DEVICE || record->kind == CUPTI_ACTIVITY_KIND_CONTEXT;
}

bool reef_any_device_is_known(void)
{
    return is_any_known;
}

static uint32_t limiter_string(unsigned factors)
{
    _Static_assert(OCC_LIMIT_WARPS == 1 && OCC_LIMIT_REGISTERS == 2 && OCC_LIMIT_SHARED_MEMORY == 4 &&
                       OCC_LIMIT_BLOCKS == 8,
                   "the names below are in the order of these bits");
    static const char *const names[] = {"warps", "registers", "shared_memory", "blocks"};
    enum { FACTORS = sizeof names / sizeof *names };
    static uint32_t ids[1 << FACTORS]; // plus one
    uint32_t *id = &ids[factors % (1 << FACTORS)];
    if (!*id) {
        char text[64] = "";
        for (int i = 0; i < FACTORS; i++)
            if (factors >> i & 1)
                snprintf(text + strlen(text), sizeof text - strlen(text), text[0] ? "+%s" : "%s", names[i]);
        *id = 1 + reef_named_string(text);
    }
    return *id - 1;
}

void reef_add_occupancy(struct reef_pen *pen, uint8_t *list, const CUpti_ActivityKernel9 *kernel)
{
    static bool has_complained;
    const cudaOccDeviceProp *device = &devices[kernel->deviceId % REEF_MOST_DEVICES];
    // The kernel ran, so it was allowed as much shared memory as it asked for.
    const cudaOccFuncAttributes function = {
        .maxThreadsPerBlock = device->maxThreadsPerBlock,
        .numRegs = kernel->registersPerThread,
        .sharedSizeBytes = (size_t)kernel->staticSharedMemory,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = (size_t)kernel->dynamicSharedMemory,
        .numBlockBarriers = 1,
    };
    const cudaOccDeviceState state = {
        .cacheConfig = (cudaOccCacheConfig)kernel->cacheConfig.config.requested,
        .carveoutConfig =
            kernel->isSharedMemoryCarveoutRequested && kernel->sharedMemoryCarveoutRequested <= 100
                ? kernel->sharedMemoryCarveoutRequested
                : SHAREDMEM_CARVEOUT_DEFAULT,
    };
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, device, &function, &state,
                                                kernel->blockX * kernel->blockY * kernel->blockZ,
                                                (size_t)kernel->dynamicSharedMemory) == CUDA_OCC_SUCCESS) {
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_RESIDENT,
                           (uint32_t)result.activeBlocksPerMultiprocessor);
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_LIMITER, limiter_string(result.limitingFactors));
    } else if (!has_complained) {
        has_complained = true;
        reef_note_unseen(
            "occupancy_unknown",
            "occupancy is not known for this GPU: build reeftrace with a CUDA toolkit that supports it");
    }
}
