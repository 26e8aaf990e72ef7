#include "tracer/cuda/reserves.h"

#include "tracer/core/counters.h"
#include "tracer/core/map.h"
#include "tracer/cuda/memory.h"

enum reserve { POOLS, ARRAYS, RESERVES };

struct pool {
    uint64_t key; // its address
    uint64_t bytes;
};

static struct reef_map pools;

static void change(enum reserve reserve, uint32_t device, uint64_t ticks, int64_t bytes)
{
    static const char *const texts[RESERVES][2] = {
        {"CUDA pool memory", "Device memory that pools hold, in use or not"},
        {"CUDA array memory", "Device memory in CUDA arrays"},
    };
    static struct {
        struct reef_series series;
        int64_t bytes;
    } totals[RESERVES][REEF_MOST_DEVICES];
    __typeof__(**totals) *total = &totals[reserve][device % REEF_MOST_DEVICES];
    if (bytes == 0)
        return;
    if (!total->series.name)
        total->series = (struct reef_series){.name = texts[reserve][0],
                                             .unit = "bytes",
                                             .description = texts[reserve][1],
                                             .mode = OTF2_METRIC_ABSOLUTE_NEXT,
                                             .is_late = true,
                                             .device = device};
    total->bytes += bytes;
    reef_series_add(&total->series, ticks, total->bytes > 0 ? (uint64_t)total->bytes : 0, NULL, 0);
}

static void resize_pool(uint64_t address, uint32_t device, uint64_t ticks, uint64_t bytes)
{
    struct pool *pool = reef_map_ensure(&pools, address, sizeof *pool);
    if (!pool)
        return;
    change(POOLS, device, ticks, (int64_t)(bytes - pool->bytes));
    pool->bytes = bytes;
}

void reef_reserves_see(const CUpti_Activity *record)
{
    const CUpti_ActivityMemoryPool2 *pool = (const void *)record;
    const CUpti_ActivityMemory3 *memory = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY_POOL &&
        pool->memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
        bool is_gone = pool->memoryPoolOperationType == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED;
        resize_pool(pool->address, pool->deviceId, pool->timestamp, is_gone ? 0 : pool->size);
    }
    if (record->kind != CUPTI_ACTIVITY_KIND_MEMORY2)
        return;
    bool allocates = memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    if (memory->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_ARRAY)
        change(ARRAYS, memory->deviceId, memory->timestamp,
               allocates ? (int64_t)memory->bytes : -(int64_t)memory->bytes);
    else if (memory->memoryPoolConfig.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL)
        resize_pool(memory->memoryPoolConfig.address, memory->deviceId, memory->timestamp,
                    memory->memoryPoolConfig.pool.size);
}
