// libreeftrace-kokkos.so: the tool that Kokkos loads. It hands the labels to the collector, if there is one.
#include "tracer/core/guest.h"
#include "tracer/regions/marks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct space {
    char name[64];
};

struct section {
    char *name; // NULL for a free slot
    uint64_t range;
};

static const struct reef_kokkos_calls *collector;

// A region may begin or end in the middle of the other kinds of work.
static const char regions;
static const char work;

static pthread_mutex_t sections_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct section *sections;
static uint32_t section_count;

__attribute__((constructor)) static void find_collector(void)
{
    reeftrace_ask_(REEF_KOKKOS_QUESTION, &collector, sizeof(void *));
}

static void push(const char *scope, const char *name)
{
    if (collector)
        collector->push(scope, name);
}

static void pop(const char *scope)
{
    if (collector)
        collector->pop(scope);
}

// Otherwise Kokkos would wait for the GPU around every kernel.
REEF_EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing)
{
    if (count > 0)
        *requires_global_fencing = false;
}

#define WORK(kind)                                                                             \
    REEF_EXPORT void kokkosp_begin_##kind(const char *name, uint32_t device, uint64_t *handle) \
    {                                                                                          \
        (void)device;                                                                          \
        *handle = 0;                                                                           \
        push(&work, name);                                                                     \
    }                                                                                          \
    REEF_EXPORT void kokkosp_end_##kind(uint64_t handle)                                       \
    {                                                                                          \
        (void)handle;                                                                          \
        pop(&work);                                                                            \
    }
WORK(parallel_for)
WORK(parallel_reduce)
WORK(parallel_scan)
WORK(fence)

REEF_EXPORT void kokkosp_begin_deep_copy(struct space to_space, const char *to_name, const void *to,
                                         struct space from_space, const char *from_name, const void *from,
                                         uint64_t size)
{
    (void)to_space, (void)to_name, (void)to, (void)from_space, (void)from_name, (void)from, (void)size;
    push(&work, "Kokkos::deep_copy");
}

REEF_EXPORT void kokkosp_end_deep_copy(void)
{
    pop(&work);
}

REEF_EXPORT void kokkosp_push_profile_region(const char *name)
{
    push(&regions, name);
}

REEF_EXPORT void kokkosp_pop_profile_region(void)
{
    pop(&regions);
}

REEF_EXPORT void kokkosp_profile_event(const char *name)
{
    if (collector)
        collector->mark(name);
}

REEF_EXPORT void kokkosp_create_profile_section(const char *name, uint32_t *id)
{
    pthread_mutex_lock(&sections_mutex);
    for (*id = 0; *id < section_count && sections[*id].name;)
        ++*id;
    struct section *grown = *id == section_count ? realloc(sections, (*id + 1) * sizeof *sections) : NULL;
    if (grown) {
        sections = grown;
        section_count++;
    }
    if (*id < section_count)
        sections[*id] = (struct section){strdup(name), 0};
    pthread_mutex_unlock(&sections_mutex);
}

enum change { START, STOP, DESTROY };

static void change_section(uint32_t id, enum change change)
{
    pthread_mutex_lock(&sections_mutex);
    struct section *section = id < section_count && sections[id].name ? &sections[id] : NULL;
    if (section && collector) {
        collector->end(section->range);
        section->range = change == START ? collector->start(section->name) : 0;
    }
    if (section && change == DESTROY) {
        free(section->name);
        section->name = NULL;
    }
    pthread_mutex_unlock(&sections_mutex);
}

REEF_EXPORT void kokkosp_start_profile_section(uint32_t id)
{
    change_section(id, START);
}

REEF_EXPORT void kokkosp_stop_profile_section(uint32_t id)
{
    change_section(id, STOP);
}

REEF_EXPORT void kokkosp_destroy_profile_section(uint32_t id)
{
    change_section(id, DESTROY);
}
