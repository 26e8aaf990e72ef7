// Reads the option --what-if.
#ifndef REEF_CLI_WHAT_IF_H
#define REEF_CLI_WHAT_IF_H

#include "analyzer/explain/change.h"

#include <glib.h>

#define REEF_WHAT_IF_FORMS "NAME=2x, ideal-network or gpu-link=LATENCY,BANDWIDTH"

// An array of reef_change that refers to `texts`, which may be NULL. NULL after saying what is wrong.
GArray *reef_parse_changes(char **texts);

#endif
