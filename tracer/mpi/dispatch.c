// Both MPI_X and PMPI_X are exported: the Fortran bindings, and tools above us, call the second.
//
// Every MPI argument is an integer or a pointer, so these functions can pass them on as machine words,
// whatever the library's ABI.
#include "tracer/mpi/dispatch.h"

#include "tracer/core/lookup.h"
#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/status.h"
#include "tracer/cpu/call_sites.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

REEF_THREAD_LOCAL bool reef_in_mpi;

const char *const reef_mpi_names[REEF_MPI_CALLS] = {
#define EACH(name, ...) "MPI_" #name,
#include "tracer/mpi/each_call.def"
};

static const struct reef_mpi_flavour *const flavours[] = {
#ifdef REEF_WITH_OPENMPI
    &reef_mpi_openmpi,
#endif
#ifdef REEF_WITH_MPICH
    &reef_mpi_mpich,
#endif
    NULL,
};

static struct route {
    void *_Atomic wrapper;
    void *next;
} routes[REEF_MPI_CALLS][2];

static pthread_once_t choice = PTHREAD_ONCE_INIT;
static const struct reef_mpi_flavour *flavour;
static void *private_library;
static bool was_called;

static void *find(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);
    if (!symbol && private_library)
        symbol = dlsym(private_library, name);
    if (!symbol)
        dlerror();
    return symbol;
}

void *reef_mpi_find_function(const char *name)
{
    return find(RTLD_NEXT, name);
}

// A program linked to the library holds the copy of a variable that is in use.
void *reef_mpi_find_variable(const char *name)
{
    return find(RTLD_DEFAULT, name);
}

static void choose_flavour(void)
{
    was_called = true;
    if (!reef_mpi_find_function("MPI_Finalize"))
        private_library = reef_find_private_library("MPI_Finalize");
    Dl_info library = {.dli_fname = "no library"};
    dladdr(reef_mpi_find_function("MPI_Finalize"), &library);
    // The standard ABI's library is built from the same sources as a flavour's, with other handles.
    bool is_standard_abi = strstr(library.dli_fname, "libmpi_abi");
    for (size_t i = 0; flavours[i] && !flavour && !is_standard_abi; i++)
        flavour = flavours[i]->adopt() ? flavours[i] : NULL;
    if (!flavour && reef_process_is_traced())
        reef_note_unavailable("mpi_unsupported",
                              "MPI calls are not traced: this build has no wrappers for %s",
                              library.dli_fname);
}

// A program may take our export as a sign that its library has a newer function.
static int missing_function(void)
{
    enum { MPI_ERR_OTHER_OR_INTERNAL = 16 };
    reef_warn_once("the program called an MPI function that its MPI library does not have");
    return MPI_ERR_OTHER_OR_INTERNAL;
}

static __attribute__((noinline, cold)) void resolve(enum reef_mpi_call call, bool profiling)
{
    int saved_errno = errno;
    pthread_once(&choice, choose_flavour);
    char name[64];
    snprintf(name, sizeof name, "%s%s", profiling ? "P" : "", reef_mpi_names[call]);
    struct route *route = &routes[call][profiling];
    void *next = reef_mpi_find_function(name);
    route->next = next ? next : (void *)missing_function;
    route->wrapper = next && flavour && flavour->wrappers[call] ? flavour->wrappers[call] : route->next;
    errno = saved_errno;
}

void reef_mpi_process_ends(void)
{
    if (!was_called && (reef_is_loaded("/libmpi.so") || reef_is_loaded("/libmpich.so")))
        reef_note_unseen("mpi_unseen", "an MPI library is loaded, but none of its calls reached the tracer: "
                                       "the program made none, or binds to the library directly");
}

// MPI's own parts call each other by the public names too. Any other caller is a callback of the program's.
static __attribute__((noinline, cold)) void count_inner_call(const void *caller)
{
    static REEF_THREAD_LOCAL const void *last_caller;
    static REEF_THREAD_LOCAL bool is_programs;
    if (caller != last_caller) {
        Dl_info object;
        const char *name = dladdr(caller, &object) ? basename(object.dli_fname) : "";
        is_programs = strncmp(name, "libmpi", strlen("libmpi")) != 0 && !strstr(name, "mca_");
        last_caller = caller;
    }
    reef_count_loss(REEF_LOSS_CALLS_IN_CALLBACKS, is_programs);
}

static inline bool is_inner(enum reef_mpi_call call, bool profiling, const void *caller)
{
    // An error handler that aborts does so inside another call, and that is how the job ends.
    if (__builtin_expect(!reef_in_mpi, 1) || (!profiling && call == REEF_CALL_Abort)) {
        reef_caller = caller;
        return false;
    }
    if (!profiling)
        count_inner_call(caller);
    return true;
}

#define WORD(name) uintptr_t name
#define EXPORT(symbol, call, profiling, parameters)                                                        \
    REEF_EXPORT int symbol(REEF_MAP(WORD, parameters))                                                     \
    {                                                                                                      \
        const struct route *route = &routes[call][profiling];                                              \
        if (__builtin_expect(!route->wrapper, 0))                                                          \
            resolve(call, profiling);                                                                      \
        void *target =                                                                                     \
            is_inner(call, profiling, __builtin_return_address(0)) ? route->next : route->wrapper;         \
        return ((int (*)(REEF_MAP(WORD, parameters), void *))target)(REEF_UNWRAP parameters, route->next); \
    }
#define EACH(name, role, is_poll, parameters, ...)          \
    EXPORT(MPI_##name, REEF_CALL_##name, false, parameters) \
    EXPORT(PMPI_##name, REEF_CALL_##name, true, parameters)
#include "tracer/mpi/each_call.def" // NOLINT(readability-duplicate-include)
