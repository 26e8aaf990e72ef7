// The wrappers of table.def. Built once against each MPI's header; this folder's headers hold the parts.

// Only the calls that come by the million, those for messages and their completion, get everything inlined.
// For all of them that would take megabytes.
#define REEF_INLINE static inline
#define SPEED_FOR_POINT2POINT __attribute__((flatten))
#define SPEED_FOR_FUNCTION __attribute__((flatten))
#define SPEED_FOR_BARRIER
#define SPEED_FOR_COLL_ONE2ALL
#define SPEED_FOR_COLL_ALL2ONE
#define SPEED_FOR_COLL_ALL2ALL
#define SPEED_FOR_COLL_OTHER
#define SPEED_FOR_RMA
#define SPEED_FOR_ATOMIC
#define SPEED_FOR_FILE_IO
#define SPEED_FOR_FILE_IO_METADATA

#include "tracer/mpi/abandon.h"
#include "tracer/mpi/abi/completion.h"
#include "tracer/mpi/abi/files.h"
#include "tracer/mpi/abi/lifetime.h"
#include "tracer/mpi/abi/one_sided.h"
#include "tracer/mpi/abi/parameters.h"

// A header of MPI 4 declares every call of the table, so it can check the parameters. The exceptions take
// no argument, any number of them, or a buffer whose constness changed between versions.
#if MPI_VERSION >= 4
#define SESSION MPI_Session
#define CHECK_PARAMETERS(name, parameters)                                                          \
    _Static_assert(                                                                                 \
        __builtin_types_compatible_p(int(REEF_MAP(DECLARE, parameters)), __typeof__(MPI_##name)) || \
            REEF_CALL_##name == REEF_CALL_Finalize || REEF_CALL_##name == REEF_CALL_Pcontrol ||     \
            REEF_CALL_##name == REEF_CALL_Psend_init || REEF_CALL_##name == REEF_CALL_Pready_list,  \
        "table.def disagrees with mpi.h on MPI_" #name);
#else
#define SESSION void
#define CHECK_PARAMETERS(name, parameters)
#define WITHOUT_LARGE_COUNTS
#endif

// An error handler may throw through a wrapper. The references are weak, so that we load no unwinder into a
// program that has none, or that will load its own.
__asm__(".weak __gcc_personality_v0\n.weak _Unwind_Resume");

static inline void close_if_interrupted(struct reef_call **call)
{
    if (*call)
        reef_call_abandon((*call)->is_open ? (*call)->pen.block : NULL, (*call)->request);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements
#define EACH(name, role, is_poll, parameters, before, after)                                \
    CHECK_PARAMETERS(name, parameters)                                                      \
    SPEED_FOR_##role static int wrap_##name(REEF_MAP(DECLARE, parameters),                  \
                                            int (*real)(REEF_MAP(DECLARE, parameters)))     \
    {                                                                                       \
        struct reef_call state;                                                             \
        struct reef_call *call = &state;                                                    \
        if (!reef_call_begin(call, REEF_CALL_##name, is_poll))                              \
            return real parameters;                                                         \
        before;                                                                             \
        reef_call_hand_over(call);                                                          \
        __attribute__((cleanup(close_if_interrupted))) struct reef_call *in_library = call; \
        int result = real parameters;                                                       \
        in_library = NULL;                                                                  \
        call->returned_ticks = reef_ticks();                                                \
        reef_call_resume(call, result, took_effect(result));                                \
        after;                                                                              \
        reef_call_end(call);                                                                \
        return result;                                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "tracer/mpi/each_call.def"

const struct reef_mpi_flavour FLAVOUR = {
    .adopt = adopt,
    .wrappers =
        {
#define EACH(name, ...) [REEF_CALL_##name] = (void *)wrap_##name,
#include "tracer/mpi/each_call.def" // NOLINT(readability-duplicate-include)
        },
};
