// Starts CUPTI, and routes its callbacks.
#ifndef REEF_CUDA_ACTIVITY_H
#define REEF_CUDA_ACTIVITY_H

void reef_activity_start(void);

#endif
