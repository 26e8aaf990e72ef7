// Regions that are known by an address in the code, and named after the function there.
#ifndef REEF_REGIONS_CODE_H
#define REEF_REGIONS_CODE_H

#include "tracer/core/process.h"
#include "tracer/cpu/modules.h"
#include "tracer/regions/address_map.h"

#include <otf2/OTF2_Definitions.h>

// Fill in the first four, and keep it for good.
struct reef_code_kind {
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    const char *prefix;                    // of the name, which then also says where in the function it is
    bool (*is_wanted)(const char *symbol); // may be NULL; called once for each place, under the lock

    struct reef_address_map by_address;
    struct reef_address_map by_place;
};

uint32_t reef_code_region_slowly(struct reef_code_kind *kind, uintptr_t address);

// After dlclose, an address may come to mean other code.
static inline uint32_t reef_code_stamp(void)
{
    return reef_trace_epoch + atomic_load_explicit(&reef_unloads, memory_order_relaxed);
}

// Defines the region on first use. REEF_NONE if it is left out. Call only in a traced process.
static inline uint32_t reef_code_region(struct reef_code_kind *kind, uintptr_t address)
{
    uint32_t region;
    return reef_address_find(&kind->by_address, address, reef_code_stamp(), &region)
               ? region
               : reef_code_region_slowly(kind, address);
}

#endif
