// Corrects the nodes' clocks by the trace's own messages and collectives. docs/clocks.md has the method.
#ifndef REEF_CLOCKS_CORRECT_H
#define REEF_CLOCKS_CORRECT_H

#include "archive/trace.h"

// All members of the crew call it once, before anything else reads the trace. Fills each node's `skew`.
void reef_correct_clocks(struct reef_trace *trace, unsigned threads);

#endif
