#include "tracer/cpu/call_sites.h"

#include "tracer/core/loss.h"
#include "tracer/core/map.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/cpu/unwind.h"

#include <stdlib.h>

enum { MOST_SITES = 1 << 15, SET_BITS = 6, WAYS = 4 };

REEF_THREAD_LOCAL const void *reef_caller;

struct site {
    uint64_t key;
    uint32_t id;
};

// Reading a trail again costs a tenth of a walk.
struct known_trail {
    const void *frame;
    uint32_t region;
    uint32_t unloads;
    uint32_t site;
    struct reef_trail trail;
};

struct trails {
    unsigned misses;
    struct known_trail sets[1 << SET_BITS][WAYS];
};

static uint32_t site_of(uint32_t region, const uintptr_t *addresses, unsigned depth)
{
    static struct reef_map sites;
    static unsigned count;
    uint64_t identity[1 + 2 * REEF_MOST_SITE_FRAMES] = {(uint64_t)reef_trace_epoch << 32 | region};
    for (unsigned i = 0; i < depth; i++) {
        const struct reef_module_slot *module = reef_module_at(addresses[i], true);
        identity[1 + 2 * i] = addresses[i];
        identity[2 + 2 * i] = module ? (uint64_t)(module - reef_modules) << 32 | module->generation : 0;
    }
    uint64_t key = reef_hash(identity, sizeof identity);
    reef_lock();
    struct site *site = reef_map_find(&sites, key);
    if (!site && count < MOST_SITES && (site = reef_map_ensure(&sites, key, sizeof *site))) {
        site->id = reef_define_call_site(region, addresses, depth);
        count++;
    }
    uint32_t id = site ? site->id : region;
    reef_unlock();
    reef_count_loss(REEF_LOSS_SITES_DROPPED, id == region);
    return id;
}

// Each step that holds shows that the next one lies in a frame that is still there.
__attribute__((no_sanitize("address"))) static bool still_holds(const struct known_trail *known)
{
    for (unsigned i = 0; i < known->trail.length; i++)
        if ((const void *)known->trail.steps[i].place > known->frame &&
            *known->trail.steps[i].place != known->trail.steps[i].value)
            return false;
    return true;
}

static struct trails *trails_of(struct reef_thread *thread)
{
    if (!thread->trails) {
        reef_lock();
        thread->trails = calloc(1, sizeof(struct trails));
        reef_unlock();
    }
    return thread->trails;
}

__attribute__((noinline)) uint32_t reef_site_by_stack(struct reef_thread *thread, uint32_t region,
                                                      unsigned depth, uint32_t hint)
{
    struct trails *trails = trails_of(thread);
    if (!trails || region == REEF_NONE)
        return region;
    const void *frame = __builtin_frame_address(0);
    uint32_t unloads = atomic_load_explicit(&reef_unloads, memory_order_relaxed);
    uint64_t mixed =
        ((uintptr_t)frame + ((uint64_t)region << 24) + ((uint64_t)hint << 40)) * 0x9e3779b97f4a7c15ULL;
    struct known_trail *set = trails->sets[mixed >> (64 - SET_BITS)];
    for (const struct known_trail *known = set; known < set + WAYS; known++)
        if (known->frame == frame && known->region == region && known->unloads == unloads &&
            still_holds(known))
            return known->site;

    uintptr_t addresses[REEF_MOST_SITE_FRAMES];
    struct known_trail *known = &set[trails->misses++ % WAYS];
    unsigned found = reef_callers(addresses, depth, &known->trail);
    known->frame = known->trail.length <= REEF_LONGEST_TRAIL ? frame : NULL;
    known->region = region;
    known->unloads = unloads;
    return known->site = found > 0 ? site_of(region, addresses, found) : region;
}

uint32_t reef_site_of_new_caller(struct reef_thread *thread, uint32_t region, struct reef_quick_site *quick,
                                 uint64_t tag)
{
    uintptr_t address = reef_caller && region != REEF_NONE ? reef_call_site(reef_caller) : 0;
    // A binding for Fortran or C++ makes all its calls from the same place.
    if (!address)
        return reef_site_by_stack(thread, region, reef_caller ? 1 : REEF_MOST_SITE_FRAMES, 0);
    *quick = (struct reef_quick_site){reef_caller, tag, site_of(region, &address, 1)};
    return quick->site;
}
