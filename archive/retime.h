#ifndef REEF_RETIME_H
#define REEF_RETIME_H

#include "archive/trace.h"

// Corrects each node's clock by its entry in `shifts`, and with it every time that the trace holds. The
// earliest process still starts when it did. Not while anything reads the trace.
void reef_retime(struct reef_trace *trace, const GPtrArray *shifts);

#endif
