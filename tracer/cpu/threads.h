// Follows the creation and the joining of threads, so that every thread has a lifetime in the trace.
#ifndef REEF_CPU_THREADS_H
#define REEF_CPU_THREADS_H

#include <pthread.h>
#include <stdint.h>

void reef_thread_events_start(void);

// The location of a thread that may be joined, or REEF_NONE. Ask before the join, which frees the handle.
uint32_t reef_location_of_handle(pthread_t handle);

// Records that the calling thread has joined that one.
void reef_thread_joined(pthread_t handle, uint32_t location);

#endif
