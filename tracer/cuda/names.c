#include "tracer/cuda/names.h"

#include "tracer/core/regions.h"
#include "tracer/core/store.h"
#include "tracer/cuda/library.h"
#include "tracer/cuda/memory.h"

// By content: the address of a name may come to hold another once its module is unloaded.
uint32_t reef_kernel_region(const char *symbol)
{
    static const struct reef_region_kind kernels = {REEF_FILE_KERNEL, OTF2_REGION_ROLE_FUNCTION,
                                                    OTF2_PARADIGM_CUDA};
    return reef_named_region(&kernels, NULL, symbol ? symbol : "(unnamed kernel)");
}

uint32_t reef_copy_window(void)
{
    static uint32_t id;
    if (!id)
        id = 1 + reef_define_window(reef_define_comm(REEF_COMM_GPU, REEF_NONE, 0, REEF_NONE, REEF_NONE), 0);
    return id - 1;
}

void reef_name_stream(void *stream, const char *name)
{
    uint32_t id;
    if (reef_memory_is_followed && reef_cupti.GetStreamIdEx(NULL, stream, false, &id) == CUPTI_SUCCESS)
        reef_define(REEF_DEFINE_STREAM_NAME, REEF_NUMBERS(id), REEF_TEXTS(name));
}
