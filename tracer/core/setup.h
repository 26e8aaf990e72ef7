// Records what the process runs on and with, so that two runs can be compared.
#ifndef REEF_TRACER_SETUP_H
#define REEF_TRACER_SETUP_H

// The processor, the binding and the settings. A program may change them before it starts MPI or CUDA, so
// call this then too, under the lock.
void reef_setup_record(void);

// The GPU driver, and the loaded libraries. Asks the loader, so not under the lock.
void reef_setup_record_libraries(void);

// MPI has started, and may have bound the process. Takes MPI_Get_library_version, or NULL.
void reef_setup_record_mpi(int (*get_version)(char *text, int *length));

#endif
