// What is known of a call when it is made, for the GPU work that CUPTI reports later under the same id.
#ifndef REEF_CUDA_ORIGINS_H
#define REEF_CUDA_ORIGINS_H

#include <stdbool.h>
#include <stdint.h>

enum reef_owner { REEF_OWNED_BY_PROGRAM, REEF_OWNED_BY_MPI, REEF_OWNED_BY_NCCL };

struct reef_origin {
    uint32_t correlation;
    unsigned location : 29;
    unsigned owner : 2;
    unsigned in_window : 1;
};

// For the calling thread.
void reef_origin_note(uint32_t correlation);

// False if the call was not seen, or is long past.
bool reef_origin_find(uint32_t correlation, struct reef_origin *origin);

#endif
