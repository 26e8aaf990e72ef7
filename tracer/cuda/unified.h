// Turns on CUPTI's records of migrations and page faults.
#ifndef REEF_CUDA_UNIFIED_H
#define REEF_CUDA_UNIFIED_H

// CUPTI refuses this until there is a context.
void reef_unified_memory_start(void);

// A failure to start is worth a word only in a program that uses managed memory.
void reef_unified_memory_is_used(void);

#endif
