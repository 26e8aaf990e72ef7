// Starts CUPTI, routes its callbacks, and flushes it twice a second and at the exit.
#ifndef REEF_CUDA_ACTIVITY_H
#define REEF_CUDA_ACTIVITY_H

#include <stdbool.h>

void reef_activity_start(void);

// Takes at most 0.2 s, and is safe in a signal handler. False if it did not get through.
bool reef_activity_flush_before_death(void);

#endif
