#include "tracer/cuda/names.h"

#include "tracer/core/map.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"

#include <stdio.h>

// Ids are stored plus one, so that 0 means "not yet".
struct named {
    uint64_t key;
    uint32_t id;
    bool is_skipped;
};

uint32_t reef_kernel_region(const char *symbol)
{
    // By content: the address of a name may come to hold another once its module is unloaded.
    static struct reef_map kernels;
    symbol = symbol ? symbol : "(unnamed kernel)";
    struct named *kernel = reef_map_ensure(&kernels, reef_hash(symbol, strlen(symbol)), sizeof *kernel);
    if (!kernel)
        return REEF_NONE;
    if (!kernel->id)
        kernel->id =
            1 + reef_define_region(symbol, REEF_FILE_KERNEL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    return kernel->id - 1;
}

uint32_t reef_memset_region(void)
{
    static uint32_t id;
    if (!id)
        id = 1 + reef_define_region("[CUDA memset]", REEF_FILE_MEMSET, OTF2_REGION_ROLE_DATA_TRANSFER,
                                    OTF2_PARADIGM_CUDA);
    return id - 1;
}

// From CUPTI's __cudaLaunchKernel_ptsz_v13000 to the cudaLaunchKernel that the programmer knows.
static void name_call(CUpti_CallbackId call, char *name, size_t size)
{
    const char *full = NULL;
    if (reef_cupti.GetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, call, &full) != CUPTI_SUCCESS || !full) {
        snprintf(name, size, "CUDA runtime call %u", call);
        return;
    }
    full += strspn(full, "_");
    snprintf(name, size, "%.*s", (int)strcspn(full, "_"), full);
}

uint32_t reef_runtime_region(CUpti_CallbackId call)
{
    static struct reef_map calls;
    struct named *known = reef_map_ensure(&calls, call, sizeof *known);
    if (known && !known->id && !known->is_skipped) {
        char name[256];
        name_call(call, name, sizeof name);
        known->is_skipped = reef_is_skipped(name);
        if (!known->is_skipped)
            known->id = 1 + reef_define_region(name, REEF_FILE_CUDA_RUNTIME, OTF2_REGION_ROLE_WRAPPER,
                                               OTF2_PARADIGM_CUDA);
    }
    return known ? known->id - 1 : REEF_NONE;
}

uint32_t reef_memory_string(CUpti_ActivityMemoryKind kind, bool on_device)
{
    enum { HOST, PINNED, DEVICE, MANAGED, KINDS };
    static const char *const names[KINDS] = {"host", "pinned", "device", "managed"};
    static uint32_t ids[KINDS];
    int index = on_device ? DEVICE : HOST;
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
        index = HOST;
    else if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED)
        index = PINNED;
    else if (kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED || kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
        index = MANAGED;
    else if (kind != CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN)
        index = DEVICE;
    if (!ids[index])
        ids[index] = 1 + reef_define_string(names[index]);
    return ids[index] - 1;
}

uint32_t reef_copy_window(void)
{
    static uint32_t id;
    if (!id)
        id = 1 + reef_define_window(reef_define_comm(REEF_COMM_GPU, REEF_NONE, 0, REEF_NONE, REEF_NONE), 0);
    return id - 1;
}
