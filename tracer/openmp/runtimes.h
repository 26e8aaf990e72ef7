// Finds the runtime that a call of libgomp's interface would have reached without us. A process may have
// several: each Python package tends to bring its own.
#ifndef REEF_OPENMP_RUNTIMES_H
#define REEF_OPENMP_RUNTIMES_H

#include <stdbool.h>
#include <stdint.h>

#define REEF_GOMP_FUNCTIONS(X)                  \
    X(parallel)                                 \
    X(parallel_reductions)                      \
    X(parallel_sections)                        \
    X(parallel_loop_static)                     \
    X(parallel_loop_dynamic)                    \
    X(parallel_loop_guided)                     \
    X(parallel_loop_nonmonotonic_dynamic)       \
    X(parallel_loop_nonmonotonic_guided)        \
    X(parallel_loop_runtime)                    \
    X(parallel_loop_nonmonotonic_runtime)       \
    X(parallel_loop_maybe_nonmonotonic_runtime) \
    X(barrier)                                  \
    X(barrier_cancel)                           \
    X(loop_end)                                 \
    X(loop_end_cancel)                          \
    X(sections_end)                             \
    X(sections_end_cancel)

struct reef_gomp_runtime {
#define X(name) void *(name);
    REEF_GOMP_FUNCTIONS(X)
#undef X
    bool has_ompt; // it is LLVM's or Intel's, and reports by itself
};

// Looks for a runtime that the program is linked to, which then serves every caller.
void reef_gomp_resolve(void);

// `current` is the runtime of the team that the thread is in, or NULL. Returns NULL if none is loaded.
const struct reef_gomp_runtime *reef_gomp_runtime_for(uintptr_t caller,
                                                      const struct reef_gomp_runtime *current);

#endif
