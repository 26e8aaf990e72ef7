// The collector's own threads. They start with MPI or CUDA: a plain program stays single-threaded.
#ifndef REEF_BACKGROUND_H
#define REEF_BACKGROUND_H

#include <stdbool.h>
#include <stdint.h>

// Does its work, and returns the monotonic time at which to be called again.
typedef uint64_t reef_chore(uint64_t now_ns);

// Runs a chore on a new thread, which takes no signals and is not traced.
bool reef_background_start(reef_chore *chore);
bool reef_background_has_started(void);

// Asks all of them to end. Does not wait.
void reef_background_stop(void);

#endif
