#include "tracer/core/regions.h"

#include "tracer/core/loss.h"
#include "tracer/core/map.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"

#include <stdio.h>
#include <stdlib.h>

// A name for each step of a run must not make memory grow without end.
enum { MOST_NAMES = 100000, CACHED_NAMES = 1024 };

struct name {
    uint64_t key;
    uint32_t id;
    uint32_t epoch;
};

// Names are never freed, so threads can read those in the cache without the lock.
static const struct name *_Atomic cache[CACHED_NAMES];
static struct reef_map names;
static uint32_t name_count;
static const struct reef_region_kind strings;

struct reef_thread *reef_thread_recording(void)
{
    struct reef_thread *thread = reef_self ? reef_self : reef_thread_attach();
    if (!thread)
        return NULL;
    if (REEF_UNLIKELY(thread->window_turns != atomic_load_explicit(&reef_window_turns, memory_order_relaxed)))
        reef_window_note(thread);
    bool is_paused = thread->window_turns % 2 == 1;
    reef_count_loss(REEF_LOSS_CALLS_PAUSED, is_paused);
    return is_paused ? NULL : thread;
}

static uint64_t key_of(const struct reef_region_kind *kind, const char *prefix, const char *name)
{
    uint64_t key = reef_hash(name, strlen(name)) ^ (uintptr_t)kind;
    return prefix ? key + 3 * reef_hash(prefix, strlen(prefix)) : key;
}

static uint32_t define(const struct reef_region_kind *kind, const char *prefix, const char *name)
{
    char *joined = NULL;
    if (prefix && asprintf(&joined, "%s:%s", prefix, name) < 0)
        joined = NULL;
    const char *full = joined ? joined : name;
    bool is_gpu_work = strncmp(kind->file, "CUDA_", strlen("CUDA_")) == 0;
    uint32_t region = !is_gpu_work && reef_is_skipped(full)
                          ? REEF_NONE
                          : reef_define_region(full, kind->file, kind->role, kind->paradigm);
    free(joined);
    return region;
}

static const struct name *look_up(const struct reef_region_kind *kind, const char *prefix, const char *text,
                                  uint64_t key)
{
    reef_lock();
    struct name *name = reef_map_find(&names, key);
    if (!name && name_count >= MOST_NAMES && kind->role == OTF2_REGION_ROLE_CODE) {
        reef_count_loss(REEF_LOSS_NAMES_MERGED, 1);
        prefix = NULL;
        text = "(other ranges)";
        key = key_of(kind, prefix, text);
    }
    name = name ? name : reef_map_ensure(&names, key, sizeof *name);
    if (name && name->epoch != reef_trace_epoch) {
        name->id = kind == &strings ? reef_define_string(text) : define(kind, prefix, text);
        name->epoch = reef_trace_epoch;
        name_count++;
    }
    cache[key % CACHED_NAMES] = name;
    reef_unlock();
    return name;
}

uint32_t reef_named_region(const struct reef_region_kind *kind, const char *prefix, const char *name)
{
    uint64_t key = key_of(kind, prefix, name);
    const struct name *known = atomic_load_explicit(&cache[key % CACHED_NAMES], memory_order_acquire);
    if (!known || known->key != key || known->epoch != reef_trace_epoch)
        known = look_up(kind, prefix, name, key);
    reef_count_loss(known ? REEF_LOSS_CALLS_SKIPPED : REEF_LOSS_RANGES_DROPPED,
                    !known || known->id == REEF_NONE);
    return known ? known->id : REEF_NONE;
}

uint32_t reef_named_string(const char *text)
{
    return reef_named_region(&strings, NULL, text);
}
