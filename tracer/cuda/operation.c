// Later versions of these records only add fields at the end, so the oldest layouts serve for all.
#include "tracer/cuda/operation.h"

#define ON_STREAM(type)                                                                               \
    ((struct reef_operation){((const type *)record)->start, ((const type *)record)->end, record,      \
                             ((const type *)record)->correlationId, ((const type *)record)->deviceId, \
                             ((const type *)record)->contextId, ((const type *)record)->streamId,     \
                             REEF_LOCATION_STREAM})

static bool read_unified(const CUpti_ActivityUnifiedMemoryCounter2 *counter, struct reef_operation *operation)
{
    *operation = (struct reef_operation){.start = counter->start,
                                         .end = counter->end,
                                         .record = (const void *)counter,
                                         .device = counter->dstId,
                                         .lane_kind = REEF_LOCATION_MIGRATIONS};
    switch (counter->counterKind) {
    case REEF_UNIFIED(BYTES_TRANSFER_HTOD):
    case REEF_UNIFIED(BYTES_TRANSFER_DTOD):
        return true;
    case REEF_UNIFIED(BYTES_TRANSFER_DTOH):
        operation->device = counter->srcId;
        return true;
    case REEF_UNIFIED(CPU_PAGE_FAULT_COUNT):
        // It has no length, and no device: it is shown beside the work of the last one heard of.
        operation->end = counter->start;
        operation->device = REEF_NONE;
        operation->lane_kind = REEF_LOCATION_FAULTS;
        return true;
    case REEF_UNIFIED(GPU_PAGE_FAULT):
        operation->device = counter->srcId;
        operation->lane_kind = REEF_LOCATION_FAULTS;
        return true;
    default:
        return false;
    }
}

bool reef_operation_read(const CUpti_Activity *record, struct reef_operation *operation)
{
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        *operation = ON_STREAM(CUpti_ActivityKernel9);
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        *operation = ON_STREAM(CUpti_ActivityMemcpy5);
        if (copy->runtimeCorrelationId)
            operation->correlation = copy->runtimeCorrelationId;
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        *operation = ON_STREAM(CUpti_ActivityMemcpyPtoP4);
        return true;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        *operation = ON_STREAM(CUpti_ActivityMemset4);
        return true;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        *operation = ON_STREAM(CUpti_ActivityGraphTrace);
        return true;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        return read_unified((const void *)record, operation);
    default:
        return false;
    }
}
