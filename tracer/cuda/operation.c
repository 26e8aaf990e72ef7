// Later versions of these records only add fields at the end, so the oldest layouts serve for all.
#include "tracer/cuda/operation.h"

#include "archive/write_records.h"
#include "tracer/core/loss.h"
#include "tracer/cuda/names.h"

#define ON_STREAM(typed)                                                                   \
    ((struct reef_operation){(typed)->start, (typed)->end, record, (typed)->correlationId, \
                             (typed)->deviceId, (typed)->contextId, (typed)->streamId})

bool reef_operation_read(const CUpti_Activity *record, struct reef_operation *operation)
{
    const CUpti_ActivityAPI *call = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
        *operation = (struct reef_operation){call->start, call->end, record,        call->correlationId,
                                             0,           REEF_NONE, call->threadId};
        return true;
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        *operation = ON_STREAM((const CUpti_ActivityKernel9 *)record);
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        *operation = ON_STREAM(copy);
        if (copy->runtimeCorrelationId)
            operation->correlation = copy->runtimeCorrelationId;
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        *operation = ON_STREAM((const CUpti_ActivityMemcpyPtoP4 *)record);
        return true;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        *operation = ON_STREAM((const CUpti_ActivityMemset4 *)record);
        return true;
    default:
        return false;
    }
}

// An operation's two ends share a frame, so one that outlasts a time difference takes several.
static void stamp_end(struct reef_pen *pen, uint64_t ticks)
{
    while (!reef_pen_can_stamp(pen, ticks) && reef_pen_has_room(pen, REEF_BLOCK_MARGIN))
        reef_pen_stamp(pen, pen->block->last_ticks + UINT32_MAX);
    reef_count_loss(REEF_LOSS_GPU_CLAMPED, !reef_pen_can_stamp(pen, ticks));
    reef_pen_stamp(pen, reef_pen_can_stamp(pen, ticks) ? ticks : pen->block->last_ticks);
}

static void add_unless(struct reef_pen *pen, uint8_t *list, enum reef_attribute_id id, int32_t value,
                       int32_t usual)
{
    if (value != usual)
        reef_pen_attribute(pen, list, id, (uint32_t)value);
}

static void add_geometry(struct reef_pen *pen, uint8_t *list, const CUpti_ActivityKernel9 *kernel)
{
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_GRID_X, (uint32_t)kernel->gridX);
    add_unless(pen, list, REEF_ATTRIBUTE_GRID_Y, kernel->gridY, 1);
    add_unless(pen, list, REEF_ATTRIBUTE_GRID_Z, kernel->gridZ, 1);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_BLOCK_X, (uint32_t)kernel->blockX);
    add_unless(pen, list, REEF_ATTRIBUTE_BLOCK_Y, kernel->blockY, 1);
    add_unless(pen, list, REEF_ATTRIBUTE_BLOCK_Z, kernel->blockZ, 1);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_REGISTERS, kernel->registersPerThread);
    add_unless(pen, list, REEF_ATTRIBUTE_STATIC_SHARED, kernel->staticSharedMemory, 0);
    add_unless(pen, list, REEF_ATTRIBUTE_DYNAMIC_SHARED, kernel->dynamicSharedMemory, 0);
}

static bool reads_host(uint8_t direction)
{
    return direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA ||
           direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
}

static bool writes_host(uint8_t direction)
{
    return direction == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || direction == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH ||
           direction == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
}

// As Score-P has it: the stream gets from the host thread or puts to it, and else gets from itself.
static void write_copy(const struct reef_operation *operation, uint32_t location, uint32_t launcher,
                       struct reef_pen *pen, uint8_t *list)
{
    const CUpti_ActivityMemcpy5 *copy = (const void *)operation->record;
    _Static_assert(offsetof(CUpti_ActivityMemcpy5, bytes) == offsetof(CUpti_ActivityMemcpyPtoP4, bytes) &&
                       offsetof(CUpti_ActivityMemcpy5, dstKind) ==
                           offsetof(CUpti_ActivityMemcpyPtoP4, dstKind),
                   "both kinds of copy begin alike");
    bool from_host = reads_host(copy->copyKind);
    bool to_host = writes_host(copy->copyKind);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_FROM_MEMORY, reef_memory_string(copy->srcKind, !from_host));
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_TO_MEMORY, reef_memory_string(copy->dstKind, !to_host));
    reef_pen_end(pen, list);
    REEF_WRITE(pen, to_host ? REEF_RMA_PUT : REEF_RMA_GET, reef_copy_window(),
               from_host || to_host ? launcher : location, copy->bytes, 0);
    stamp_end(pen, operation->end);
    REEF_WRITE(pen, REEF_RMA_COMPLETE_BLOCKING, reef_copy_window(), 0);
}

void reef_operation_write(const struct reef_operation *operation, uint32_t location, uint32_t launcher,
                          struct reef_pen *pen)
{
    const void *record = operation->record;
    uint32_t region;
    uint32_t result = 0;
    reef_pen_stamp(pen, operation->start);
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_CORRELATION, operation->correlation);
    switch (operation->record->kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
        region = reef_runtime_region(((const CUpti_ActivityAPI *)record)->cbid);
        result = ((const CUpti_ActivityAPI *)record)->returnValue;
        break;
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        region = reef_kernel_region(((const CUpti_ActivityKernel9 *)record)->name);
        add_geometry(pen, list, record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        region = reef_memset_region();
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_BYTES, ((const CUpti_ActivityMemset4 *)record)->bytes);
        break;
    default:
        write_copy(operation, location, launcher, pen, list);
        return;
    }
    reef_pen_end(pen, list);
    reef_pen_short_record(pen, REEF_ENTER, region);
    stamp_end(pen, operation->end);
    if (result != 0)
        reef_pen_one_attribute(pen, REEF_ATTRIBUTE_RESULT, result);
    reef_pen_short_record(pen, REEF_LEAVE, region);
}
