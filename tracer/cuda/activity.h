// Runs CUPTI's activity API: lends it buffers, and passes the full ones on for translation.
#ifndef REEF_CUDA_ACTIVITY_H
#define REEF_CUDA_ACTIVITY_H

void reef_activity_start(void);

#endif
