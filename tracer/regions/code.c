#include "tracer/regions/code.h"

#include "tracer/core/loss.h"
#include "tracer/core/reentry.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/regions/module.h"

#include <inttypes.h>
#include <stdio.h>

// A longer symbol is cut, where it is part of a name.
enum { LONGEST_COMPOSED_NAME = 16 << 10 };

static const char *name_of(const struct reef_code_kind *kind, const struct reef_code_module *module,
                           const char *path, uintptr_t offset)
{
    static char name[LONGEST_COMPOSED_NAME];
    uintptr_t start = 0;
    const char *symbol = module ? reef_code_module_symbol(module, offset, &start) : NULL;
    if (symbol && !kind->prefix)
        return symbol;
    int length = snprintf(name, sizeof name, "%s%.*s", kind->prefix ? kind->prefix : "",
                          LONGEST_COMPOSED_NAME / 2, symbol ? symbol : basename(path));
    if (!symbol || offset != start)
        snprintf(name + length, sizeof name - (size_t)length, "+0x%" PRIxPTR,
                 symbol ? offset - start : offset);
    return name;
}

static uint32_t define(const struct reef_code_kind *kind, const char *name, const char *path,
                       uintptr_t address, uintptr_t offset)
{
    if (kind->is_wanted && !kind->is_wanted(name))
        return REEF_NONE;
    if (reef_is_skipped(name)) {
        reef_count_loss(REEF_LOSS_FUNCTIONS_FILTERED, 1);
        return REEF_NONE;
    }
    // The reader needs the module, with its build id, to find the line.
    reef_module_at(address, true);
    uint32_t region = reef_define_region(name, path, kind->role, kind->paradigm);
    reef_define(REEF_DEFINE_REGION_CODE, REEF_NUMBERS(region, reef_ticks(), address, offset), REEF_NO_TEXTS);
    return region;
}

uint32_t reef_code_region_slowly(struct reef_code_kind *kind, uintptr_t address)
{
    if (reef_lock_is_mine())
        return REEF_NONE;
    uint32_t stamp = reef_code_stamp();
    struct reef_code_module module;
    bool has_module = reef_code_module_at(address, &module);
    if (!reef_lock_patiently()) {
        reef_count_loss_later(REEF_LOSS_REGIONS_INTERRUPTED, 1);
        return REEF_NONE;
    }
    const char *path = has_module ? reef_code_module_path(&module) : "(generated)";
    uintptr_t offset = has_module ? address - module.bias : address;
    uint64_t place = (reef_hash(path, strlen(path)) + offset) | 1ULL << 63;
    uint32_t region;
    if (!reef_address_find(&kind->by_place, place, reef_trace_epoch, &region)) {
        region =
            define(kind, name_of(kind, has_module ? &module : NULL, path, offset), path, address, offset);
        reef_address_store(&kind->by_place, place, reef_trace_epoch, region);
    }
    reef_address_store(&kind->by_address, address, stamp, region);
    reef_unlock();
    return region;
}
