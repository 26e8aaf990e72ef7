// Finds the functions that the sample lanes of a view enter, so that these can be written side by side.
#ifndef REEF_SAMPLED_FUNCTIONS_H
#define REEF_SAMPLED_FUNCTIONS_H

#include "viz-export/export.h"

// All members of a crew call it together, and all get the same: each struct reef_function once, in the order
// in which the processes first enter them.
GPtrArray *reef_find_sampled_functions(const struct reef_export *export);

#endif
