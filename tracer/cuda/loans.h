// The buffers that we lend to CUPTI for its records.
#ifndef REEF_CUDA_LOANS_H
#define REEF_CUDA_LOANS_H

#include "tracer/cuda/library.h"

void CUPTIAPI reef_loan_give(uint8_t **buffer, size_t *size, size_t *most_records);
void reef_loan_take_back(uint8_t *buffer, size_t used);

// CUPTI keeps a buffer for as long as one record in it is unfinished, and a forced flush would lose that one.
// But a plain flush completes the records before it where they are. This takes those from the lent buffers.
void reef_loans_glean(void);

#endif
