/* The conventions of current Score-P that viewers may rely on, though OTF2 does not demand them. */
#pragma once

#include "archive.h"
#include "definitions.h"

void check_system_conventions(const struct archive *archive);
void check_region_conventions(void);
void check_region_placement(const struct region *region, const struct location *location);
