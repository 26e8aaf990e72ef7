// The OTF2 events that an operation becomes.
#include "tracer/cuda/operation.h"

#include "tracer/core/loss.h"
#include "tracer/core/regions.h"
#include "tracer/cuda/devices.h"
#include "tracer/cuda/names.h"
#include "tracer/cuda/origins.h"

// An operation on its way into a block. `list` is its open list of attributes.
struct writing {
    const struct reef_operation *operation;
    uint32_t location;
    struct reef_pen *pen;
    uint8_t *list;
};

static void add(const struct writing *writing, enum reef_attribute_id id, uint64_t value)
{
    reef_pen_attribute(writing->pen, writing->list, id, value);
}

static void add_unless(const struct writing *writing, enum reef_attribute_id id, int64_t value, int64_t usual)
{
    if (value != usual)
        add(writing, id, (uint64_t)value);
}

// A node's id has its graph's in the upper half.
static void add_node(const struct writing *writing, uint32_t graph, uint64_t node)
{
    if (graph != 0) {
        add(writing, REEF_ATTRIBUTE_GRAPH, graph);
        add(writing, REEF_ATTRIBUTE_GRAPH_NODE, (uint32_t)node);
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

static void write_region(const struct writing *writing, uint32_t region)
{
    reef_pen_end(writing->pen, writing->list);
    reef_pen_short_record(writing->pen, REEF_ENTER, region);
    stamp_end(writing->pen, writing->operation->end);
    reef_pen_short_record(writing->pen, REEF_LEAVE, region);
}

// As Score-P has it: the stream gets from the host thread or puts to it, and else gets from itself.
static void write_transfer(const struct writing *writing, enum reef_memory from, enum reef_memory to,
                           uint64_t bytes, enum reef_record type, uint32_t partner)
{
    add(writing, REEF_ATTRIBUTE_FROM_MEMORY, reef_named_string(reef_memory_name(from)));
    add(writing, REEF_ATTRIBUTE_TO_MEMORY, reef_named_string(reef_memory_name(to)));
    reef_pen_end(writing->pen, writing->list);
    REEF_WRITE(writing->pen, type, reef_copy_window(), partner, bytes, 0);
    stamp_end(writing->pen, writing->operation->end);
    REEF_WRITE(writing->pen, REEF_RMA_COMPLETE_BLOCKING, reef_copy_window(), 0);
}

static void write_kernel(const struct writing *writing, const CUpti_ActivityKernel9 *kernel)
{
    add(writing, REEF_ATTRIBUTE_GRID_X, (uint32_t)kernel->gridX);
    add_unless(writing, REEF_ATTRIBUTE_GRID_Y, kernel->gridY, 1);
    add_unless(writing, REEF_ATTRIBUTE_GRID_Z, kernel->gridZ, 1);
    add(writing, REEF_ATTRIBUTE_BLOCK_X, (uint32_t)kernel->blockX);
    add_unless(writing, REEF_ATTRIBUTE_BLOCK_Y, kernel->blockY, 1);
    add_unless(writing, REEF_ATTRIBUTE_BLOCK_Z, kernel->blockZ, 1);
    add(writing, REEF_ATTRIBUTE_REGISTERS, kernel->registersPerThread);
    add_unless(writing, REEF_ATTRIBUTE_STATIC_SHARED, kernel->staticSharedMemory, 0);
    add_unless(writing, REEF_ATTRIBUTE_DYNAMIC_SHARED, kernel->dynamicSharedMemory, 0);
    reef_add_occupancy(writing->pen, writing->list, kernel);
    add_node(writing, kernel->graphId, kernel->graphNodeId);
    write_region(writing, reef_kernel_region(kernel->name));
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

// Where CUPTI does not know the kind, the copy's direction decides.
static enum reef_memory memory_of(CUpti_ActivityMemoryKind kind, bool on_host)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN:
        return on_host ? REEF_HOST : REEF_DEVICE;
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
        return REEF_HOST;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
        return REEF_PINNED;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
        return REEF_MANAGED;
    default:
        return REEF_DEVICE;
    }
}

// CUDA 12.8 added the count to the end of the record.
static int64_t copies_in(const CUpti_ActivityMemcpy5 *copy)
{
    enum { FIRST_VERSION_WITH_BATCHES = 26 };
    int64_t count = 1;
    if (reef_cupti.version >= FIRST_VERSION_WITH_BATCHES)
        memcpy(&count, copy + 1, sizeof count);
    return count > 1 ? count : 1;
}

static void write_copy(const struct writing *writing, const CUpti_ActivityMemcpy5 *copy)
{
    _Static_assert(offsetof(CUpti_ActivityMemcpy5, bytes) == offsetof(CUpti_ActivityMemcpyPtoP4, bytes) &&
                       offsetof(CUpti_ActivityMemcpy5, dstKind) ==
                           offsetof(CUpti_ActivityMemcpyPtoP4, dstKind),
                   "both kinds of copy begin alike");
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)copy;
    if (copy->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        add(writing, REEF_ATTRIBUTE_FROM_DEVICE, peer_copy->srcDeviceId);
        add(writing, REEF_ATTRIBUTE_TO_DEVICE, peer_copy->dstDeviceId);
        add_node(writing, peer_copy->graphId, peer_copy->graphNodeId);
    } else {
        add_unless(writing, REEF_ATTRIBUTE_PARTS, copies_in(copy), 1);
        add_node(writing, copy->graphId, copy->graphNodeId);
    }
    struct reef_origin origin;
    if (!reef_origin_find(writing->operation->correlation, &origin))
        origin = (struct reef_origin){0};
    if (origin.owner != REEF_OWNED_BY_PROGRAM)
        add(writing, REEF_ATTRIBUTE_OWNER,
            reef_named_string(origin.owner == REEF_OWNED_BY_MPI ? "MPI" : "NCCL"));
    bool from_host = reads_host(copy->copyKind);
    bool to_host = writes_host(copy->copyKind);
    write_transfer(writing, memory_of(copy->srcKind, from_host), memory_of(copy->dstKind, to_host),
                   copy->bytes, to_host ? REEF_RMA_PUT : REEF_RMA_GET,
                   from_host || to_host ? origin.location : writing->location);
}

static void write_migration(const struct writing *writing, const CUpti_ActivityUnifiedMemoryCounter2 *counter)
{
    // In the order of CUpti_ActivityUnifiedMemoryMigrationCause.
    static const char *const causes[] = {"unknown",    "asked for", "page fault",
                                         "read ahead", "eviction",  "access counters"};
    bool from_host = counter->counterKind == REEF_UNIFIED(BYTES_TRANSFER_HTOD);
    bool to_host = counter->counterKind == REEF_UNIFIED(BYTES_TRANSFER_DTOH);
    add(writing, REEF_ATTRIBUTE_CAUSE,
        reef_named_string(causes[counter->flags < sizeof causes / sizeof *causes ? counter->flags : 0]));
    if (!from_host && !to_host) {
        add(writing, REEF_ATTRIBUTE_FROM_DEVICE, counter->srcId);
        add(writing, REEF_ATTRIBUTE_TO_DEVICE, counter->dstId);
    }
    write_transfer(writing, from_host ? REEF_HOST : REEF_DEVICE, to_host ? REEF_HOST : REEF_DEVICE,
                   counter->value, to_host ? REEF_RMA_PUT : REEF_RMA_GET,
                   from_host || to_host ? 0 : writing->location);
}

static void write_unified(const struct writing *writing, const CUpti_ActivityUnifiedMemoryCounter2 *counter)
{
    static const struct reef_region_kind faults = {REEF_FILE_FAULTS, OTF2_REGION_ROLE_ARTIFICIAL,
                                                   OTF2_PARADIGM_CUDA};
    add(writing, REEF_ATTRIBUTE_ADDRESS, counter->address);
    if (counter->counterKind == REEF_UNIFIED(CPU_PAGE_FAULT_COUNT)) {
        write_region(writing, reef_named_region(&faults, NULL, REEF_REGION_CPU_FAULT));
    } else if (counter->counterKind == REEF_UNIFIED(GPU_PAGE_FAULT)) {
        add_unless(writing, REEF_ATTRIBUTE_PARTS, (int64_t)counter->value, 1);
        write_region(writing, reef_named_region(&faults, NULL, REEF_REGION_GPU_FAULTS));
    } else {
        write_migration(writing, counter);
    }
}

void reef_operation_write(const struct reef_operation *operation, uint32_t location, struct reef_pen *pen)
{
    static const struct reef_region_kind memsets = {REEF_FILE_MEMSET, OTF2_REGION_ROLE_DATA_TRANSFER,
                                                    OTF2_PARADIGM_CUDA};
    static const struct reef_region_kind graphs = {REEF_FILE_GRAPH, OTF2_REGION_ROLE_ARTIFICIAL,
                                                   OTF2_PARADIGM_CUDA};
    const void *record = operation->record;
    const CUpti_ActivityMemset4 *filling = record;
    reef_pen_stamp(pen, operation->start);
    const struct writing writing = {operation, location, pen, reef_pen_attributes(pen)};
    if (operation->lane_kind == REEF_LOCATION_STREAM)
        add(&writing, REEF_ATTRIBUTE_CORRELATION, operation->correlation);
    switch (operation->record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        write_kernel(&writing, record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add(&writing, REEF_ATTRIBUTE_BYTES, filling->bytes);
        add_node(&writing, filling->graphId, filling->graphNodeId);
        write_region(&writing, reef_named_region(&memsets, NULL, "[CUDA memset]"));
        break;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        add(&writing, REEF_ATTRIBUTE_GRAPH, ((const CUpti_ActivityGraphTrace *)record)->graphId);
        write_region(&writing, reef_named_region(&graphs, NULL, "[CUDA graph]"));
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        write_unified(&writing, record);
        break;
    default:
        write_copy(&writing, record);
        break;
    }
}
