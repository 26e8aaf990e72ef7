// Notes where each thread is once a process has recorded nothing for a while. The threads feel nothing of it.
#ifndef REEF_CPU_STANDSTILLS_H
#define REEF_CPU_STANDSTILLS_H

#include <stdint.h>

// For the background thread, a few times a second.
void reef_watch_for_standstills(uint64_t now_ns);

#endif
