// Routes each exported MPI function to the wrappers that fit the MPI library in the process.
#ifndef REEF_MPI_DISPATCH_H
#define REEF_MPI_DISPATCH_H

#include "tracer/core/guest.h"
#include "tracer/mpi/calls.h"

// One build of wrappers.c. A wrapper takes the call's arguments, and then the function to pass them to.
struct reef_mpi_flavour {
    bool (*adopt)(void); // true if the loaded library has this flavour's ABI
    void *wrappers[REEF_MPI_CALLS];
};
REEF_SHARED const struct reef_mpi_flavour reef_mpi_openmpi;
REEF_SHARED const struct reef_mpi_flavour reef_mpi_mpich;

// MPI calls itself, and so do other tools below us. Only the outermost call of a thread is recorded.
REEF_SHARED REEF_THREAD_LOCAL bool reef_in_mpi;

REEF_SHARED const char *const reef_mpi_names[REEF_MPI_CALLS];

// These find symbols even in a library that was loaded late and privately, as Python loads it.
void *reef_mpi_find_function(const char *name);
void *reef_mpi_find_variable(const char *name);

void reef_mpi_process_ends(void);

#endif
