// The numbers in samples and in the definitions that go with them. docs/format.md is the specification.
#ifndef REEF_SAMPLE_FORMAT_H
#define REEF_SAMPLE_FORMAT_H

#include "archive/format.h"

enum {
    REEF_DEEPEST_STACK = 256,
    REEF_SAMPLE_TICKS = 256, // the unit of a sample's time
    REEF_LONGEST_BUILD_ID = 64,
};

enum reef_module_role {
    REEF_MODULE_LIBRARY = 0,
    REEF_MODULE_PROGRAM = 1,
    REEF_MODULE_COLLECTOR = 2,
    REEF_MODULE_KERNEL = 3, // the vDSO, which has no file
};

// What a thread does while its process records nothing.
enum reef_standstill {
    REEF_STANDSTILL_OVER = 0,
    REEF_STANDSTILL_BLOCKED = 1,
    REEF_STANDSTILL_BUSY = 2,
};

#endif
