// Tells which file a descriptor leads to. All but reef_files_start is safe in a signal handler.
#ifndef REEF_IO_FILES_H
#define REEF_IO_FILES_H

#include <stdbool.h>
#include <stdint.h>

// Under the lock, also in a forked child that gets a trace of its own.
void reef_files_start(void);

// Under the lock. MPI-IO's files draw on the same ids.
uint32_t reef_new_file_id(void);

// What tells a regular file from all others, or 0 for any other descriptor, and wherever the calling process
// is not the traced one. May change errno.
uint64_t reef_file_identity(int descriptor);

// Finds the file's id, and defines it if it is new. The id is REEF_NONE for the kernel's own files, as in
// /proc. False if that would take a lock that cannot be had.
bool reef_file_find(int descriptor, uint64_t identity, uint32_t *id);

// Takes no lock.
bool reef_file_is_the_kernels(int descriptor);

void reef_file_forget(int descriptor);

#endif
