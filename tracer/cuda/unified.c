#include "tracer/cuda/unified.h"

#include "tracer/core/loss.h"
#include "tracer/cuda/library.h"

#include <stdatomic.h>

static _Atomic CUptiResult failure;

void reef_unified_memory_start(void)
{
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
    };
    enum { KINDS = sizeof kinds / sizeof *kinds };
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started))
        return;
    CUpti_ActivityUnifiedMemoryCounterConfig counters[KINDS];
    for (int i = 0; i < KINDS; i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
            .kind = kinds[i],
            .enable = 1};
    CUptiResult result = reef_cupti.ActivityConfigureUnifiedMemoryCounter(counters, KINDS);
    failure = result != CUPTI_SUCCESS ? result
                                      : reef_cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void reef_unified_memory_is_used(void)
{
    CUptiResult result = atomic_exchange(&failure, CUPTI_SUCCESS);
    if (result != CUPTI_SUCCESS)
        reef_note_unavailable("migrations_unavailable",
                              "migrations of managed memory are not traced: CUPTI answers %s",
                              reef_cupti_error(result));
}
