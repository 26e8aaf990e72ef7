// For a pass that cannot be shared out: lets the chief of a crew read the other members' processes too.
#ifndef REEF_LEND_H
#define REEF_LEND_H

#include "archive/view.h"

// All members call it together. It covers the view's processes, and lasts.
void reef_lend_to_chief(const struct reef_trace *trace, const struct reef_view *view);

#endif
