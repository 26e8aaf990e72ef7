// GCC's libgomp has no interface for tools, so we stand in for the functions that GCC's code calls.
#include "tracer/openmp/runtimes.h"
#include "tracer/openmp/teams.h"

#include <stdlib.h>

typedef void body_function(void *);

struct launch {
    uintptr_t *reductions; // GOMP_parallel_reductions expects the body's data to begin with these
    body_function *body;
    void *data;
    const struct reef_gomp_runtime *runtime;
    struct reef_team team;
    const void *master;
};

// The innermost team that the thread works in. Its address also tells the threads apart.
static REEF_THREAD_LOCAL const struct launch *current;
static REEF_THREAD_LOCAL unsigned forks; // that the thread has yet to join

static const struct reef_gomp_runtime *runtime_for(uintptr_t caller)
{
    return reef_gomp_runtime_for(caller, current ? current->runtime : NULL);
}

static void run_body(void *argument)
{
    const struct launch *launch = argument;
    const struct launch *outer = current;
    bool is_master = launch->master == &current;
    current = launch;
    if (!is_master)
        reef_team_enter(launch->team);
    launch->body(launch->data);
    if (is_master)
        reef_team_enter_part(launch->team, REEF_OPENMP_IMPLICIT_BARRIER);
    else
        reef_team_leave();
    current = outer;
}

static struct launch begin_launch(const struct reef_gomp_runtime *runtime, body_function *body, void *data)
{
    struct launch launch = {NULL, body, data, runtime, reef_team_new((uintptr_t)body, forks++), &current};
    reef_team_enter(launch.team);
    return launch;
}

// Leaves the closing barrier, and then the parallel region.
static void end_launch(void)
{
    forks--;
    reef_team_leave();
    reef_team_leave();
}

// Without us, the loader would have ended the program for the missing symbol.
static _Noreturn void lack(const char *name)
{
    reef_say("the program calls %s, which no OpenMP library in it has", name);
    abort();
}

#define REAL(runtime, name) \
    ((__typeof__(&GOMP_##name))((runtime) && (runtime)->name ? (runtime)->name : (lack("GOMP_" #name), NULL)))

// NOLINTBEGIN(bugprone-macro-parentheses): these macros take lists of parameters
#define UNWRAP(...) __VA_ARGS__
#define PARALLEL(name, parameters, arguments)                                        \
    REEF_EXPORT void GOMP_##name(body_function *body, void *data, UNWRAP parameters) \
    {                                                                                \
        const struct reef_gomp_runtime *runtime = runtime_for((uintptr_t)body);      \
        __typeof__(&GOMP_##name) real = REAL(runtime, name);                         \
        if (runtime->has_ompt) {                                                     \
            reef_next_parallel_code = (uintptr_t)body;                               \
            real(body, data, UNWRAP arguments);                                      \
            return;                                                                  \
        }                                                                            \
        struct launch launch = begin_launch(runtime, body, data);                    \
        real(run_body, &launch, UNWRAP arguments);                                   \
        end_launch();                                                                \
    }
#define CHUNKED_LOOP(name)                                                                    \
    PARALLEL(parallel_loop_##name,                                                            \
             (unsigned threads, long start, long end, long step, long chunk, unsigned flags), \
             (threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP(name)                                                                              \
    PARALLEL(parallel_loop_##name, (unsigned threads, long start, long end, long step, unsigned flags), \
             (threads, start, end, step, flags))
// NOLINTEND(bugprone-macro-parentheses)

PARALLEL(parallel, (unsigned threads, unsigned flags), (threads, flags))
PARALLEL(parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
CHUNKED_LOOP(static)
CHUNKED_LOOP(dynamic)
CHUNKED_LOOP(guided)
CHUNKED_LOOP(nonmonotonic_dynamic)
CHUNKED_LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

REEF_EXPORT unsigned GOMP_parallel_reductions(body_function *body, void *data, unsigned threads,
                                              unsigned flags)
{
    const struct reef_gomp_runtime *runtime = runtime_for((uintptr_t)body);
    __typeof__(&GOMP_parallel_reductions) real = REAL(runtime, parallel_reductions);
    if (runtime->has_ompt) {
        reef_next_parallel_code = (uintptr_t)body;
        return real(body, data, threads, flags);
    }
    struct launch launch = begin_launch(runtime, body, data);
    launch.reductions = *(uintptr_t **)data;
    unsigned team_size = real(run_body, &launch, threads, flags);
    end_launch();
    return team_size;
}

static bool begin_barrier(const struct reef_gomp_runtime *runtime, enum reef_openmp_part part)
{
    bool is_in_team = current && current->runtime == runtime;
    if (is_in_team)
        reef_team_enter_part(current->team, part);
    return is_in_team;
}

// GCC also calls GOMP_barrier at the end of a static loop, so that one counts as explicit.
#define BARRIERS(name, part)                                                                           \
    REEF_EXPORT void GOMP_##name(void)                                                                 \
    {                                                                                                  \
        const struct reef_gomp_runtime *runtime = runtime_for((uintptr_t)__builtin_return_address(0)); \
        if (!begin_barrier(runtime, part)) {                                                           \
            REAL(runtime, name)();                                                                     \
            return;                                                                                    \
        }                                                                                              \
        REAL(runtime, name)();                                                                         \
        reef_team_leave();                                                                             \
    }                                                                                                  \
    REEF_EXPORT bool GOMP_##name##_cancel(void)                                                        \
    {                                                                                                  \
        const struct reef_gomp_runtime *runtime = runtime_for((uintptr_t)__builtin_return_address(0)); \
        if (!begin_barrier(runtime, part))                                                             \
            return REAL(runtime, name##_cancel)();                                                     \
        bool is_cancelled = REAL(runtime, name##_cancel)();                                            \
        reef_team_leave();                                                                             \
        return is_cancelled;                                                                           \
    }

BARRIERS(barrier, REEF_OPENMP_BARRIER)
BARRIERS(loop_end, REEF_OPENMP_IMPLICIT_BARRIER)
BARRIERS(sections_end, REEF_OPENMP_IMPLICIT_BARRIER)
