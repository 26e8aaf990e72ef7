// Keeps the trace of a process without a background thread up to date, from the sampling signal's handler.
#ifndef REEF_CPU_UPKEEP_H
#define REEF_CPU_UPKEEP_H

void reef_upkeep_without_thread(void);

#endif
