// --functions: which instrumented functions to record.
#ifndef REEF_REGIONS_FILTER_H
#define REEF_REGIONS_FILTER_H

#include <stdbool.h>

// The last pattern that matches decides, and one that begins with ! leaves the function out. If none matches,
// it is recorded only if the list begins with a !. `demangled` may be NULL, and is cut short.
bool reef_filter_admits(const char *patterns, const char *symbol, char *demangled);

#endif
