// Follows pthread_create, so that every thread has a lifetime in the trace.
#ifndef REEF_CPU_THREADS_H
#define REEF_CPU_THREADS_H

void reef_thread_events_start(void);

#endif
