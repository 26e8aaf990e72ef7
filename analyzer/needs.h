// What has to be done for the tables that are wanted.
#ifndef REEF_NEEDS_H
#define REEF_NEEDS_H

enum reef_need {
    // Summaries. Those that `run` takes figures from are always made.
    REEF_NEED_REGIONS = 1 << 0,
    REEF_NEED_CALL_SITES = 1 << 1,
    REEF_NEED_MESSAGES = 1 << 2,
    REEF_NEED_COLLECTIVES = 1 << 3,
    REEF_NEED_FLOWS = 1 << 4,
    REEF_NEED_NCCL = 1 << 5,
    REEF_NEED_ALLOCATIONS = 1 << 6,
    REEF_NEED_COUNTERS = 1 << 7,
    REEF_NEED_FILES = 1 << 8,
    REEF_NEED_TEAMS = 1 << 9,
    REEF_NEED_STRAGGLERS = 1 << 10,

    REEF_NEED_CLOCKS = 1 << 11, // it compares the times of two nodes
    REEF_NEED_PAIRING = 1 << 12,
    REEF_NEED_STORY = 1 << 13,
    REEF_NEED_WAITS = 1 << 14,
    REEF_NEED_PATH = 1 << 15,
    REEF_NEED_EFFICIENCY = 1 << 16,
    REEF_NEED_ADVICE = 1 << 17,
    REEF_NEED_HOTSPOTS = 1 << 18, // it opens the binaries, and so finds those that are missing
    REEF_NEED_DETAILS = 1 << 19,  // the long tables that neither the advice nor the text summary looks at
    REEF_NEED_ALL = (1 << 20) - 1,
};

// `tables` ends with NULL; NULL stands for all.
unsigned reef_needs_of(const char *const *tables);

#endif
