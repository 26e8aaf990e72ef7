// One process speaks for a job: it warns of misspelt variables, and at its end names the trace. That is the
// outermost process that records into the folder, and under a launcher the lowest rank that is traced.
#ifndef REEF_SPOKESMAN_H
#define REEF_SPOKESMAN_H

#include <stdint.h>

// In a launcher, which leaves the word to its ranks.
void reef_spokesman_stand_aside(void);

// `rank` is UINT32_MAX without a launcher.
void reef_spokesman_choose(const char *folder, uint32_t rank);

// Says the closing line, once. Safe in a signal handler.
void reef_spokesman_close(void);

void reef_spokesman_forget_after_fork(void);

#endif
