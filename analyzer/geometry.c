#include "analyzer/geometry.h"

struct reef_geometry reef_geometry_of(const struct reef_event *launch, uint32_t device)
{
    struct reef_geometry geometry = {.blocks = 1, .block_threads = 1, .limiter = REEF_NONE, .device = device};
    for (const struct reef_attribute *each = launch->attributes;
         each < launch->attributes + launch->attribute_count; each++) {
        if (each->id >= REEF_ATTRIBUTE_GRID_X && each->id <= REEF_ATTRIBUTE_GRID_Z)
            geometry.blocks *= each->value;
        else if (each->id >= REEF_ATTRIBUTE_BLOCK_X && each->id <= REEF_ATTRIBUTE_BLOCK_Z)
            geometry.block_threads *= (uint32_t)each->value;
        else if (each->id == REEF_ATTRIBUTE_REGISTERS)
            geometry.registers = (uint32_t)each->value;
        else if (each->id == REEF_ATTRIBUTE_STATIC_SHARED || each->id == REEF_ATTRIBUTE_DYNAMIC_SHARED)
            geometry.shared_bytes += (uint32_t)each->value;
        else if (each->id == REEF_ATTRIBUTE_RESIDENT)
            geometry.resident_blocks = (uint32_t)each->value;
        else if (each->id == REEF_ATTRIBUTE_LIMITER)
            geometry.limiter = (uint32_t)each->value;
    }
    // Other tools may record none.
    if (reef_event_attribute(launch, REEF_ATTRIBUTE_BLOCK_X, 0) == 0)
        geometry.block_threads = 0;
    return geometry;
}

// Keeps the leading eight bits and their place.
static uint32_t size_class(uint64_t size)
{
    unsigned dropped = size < 256 ? 0 : 56 - (unsigned)__builtin_clzll(size);
    return dropped << 8 | (uint32_t)(size >> dropped);
}

struct reef_key reef_geometry_key(const struct reef_geometry *geometry, uint32_t region)
{
    return REEF_KEY(region, geometry->block_threads << 16 ^ geometry->registers, size_class(geometry->blocks),
                    geometry->resident_blocks << 16 ^ size_class(geometry->shared_bytes));
}

void reef_geometry_cells(const struct reef_trace *trace, const struct reef_geometry *geometry,
                         union reef_cell cells[REEF_GEOMETRY_CELLS])
{
    enum { USUAL_WARP_SIZE = 32 };
    const struct reef_device *device = reef_device_at(trace, geometry->device);
    uint64_t warp_size = device->warp_size ? device->warp_size : USUAL_WARP_SIZE;
    uint64_t warps = (geometry->block_threads + warp_size - 1) / warp_size;
    uint64_t wave = (uint64_t)geometry->resident_blocks * device->multiprocessors;
    uint64_t unfilled = wave ? (wave - geometry->blocks % wave) % wave : 0;
    bool is_known = geometry->block_threads > 0;
    const union reef_cell row[REEF_GEOMETRY_CELLS] = {
        REEF_N(is_known ? geometry->registers : REEF_NULL),
        REEF_N(is_known ? geometry->shared_bytes : REEF_NULL),
        REEF_N(is_known ? geometry->block_threads : REEF_NULL),
        REEF_N(is_known ? geometry->blocks : REEF_NULL),
        reef_ratio_cell(geometry->resident_blocks * warps, wave ? device->warps_per_multiprocessor : 0),
        REEF_T(geometry->limiter == REEF_NONE ? "" : reef_string_at(trace, geometry->limiter)),
        reef_ratio_cell(warps * warp_size - geometry->block_threads, warps * warp_size),
        reef_ratio_cell(geometry->blocks, wave),
        reef_ratio_cell(unfilled, wave ? geometry->blocks + unfilled : 0),
    };
    memcpy(cells, row, sizeof row);
}
