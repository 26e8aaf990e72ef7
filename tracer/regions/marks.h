// How the library for Kokkos reaches the collector: as <reeftrace/regions.h> does, by a question to confstr.
#ifndef REEF_REGIONS_MARKS_H
#define REEF_REGIONS_MARKS_H

#include "include/reeftrace/regions.h"

#include <stdint.h>

#define REEF_KOKKOS_QUESTION (REEFTRACE_QUESTION_ + 1)

// As in tracer/core/ranges.h.
struct reef_kokkos_calls {
    void (*push)(const void *scope, const char *name);
    int (*pop)(const void *scope);
    void (*mark)(const char *name);
    uint64_t (*start)(const char *name);
    void (*end)(uint64_t id);
};

#endif
