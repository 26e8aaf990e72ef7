// A change to a program or its machine whose effect is to be estimated.
#ifndef REEF_CHANGE_H
#define REEF_CHANGE_H

#include <stdbool.h>
#include <stdint.h>

enum { REEF_MOST_CHANGES = 16 };

struct reef_change {
    enum { REEF_CHANGE_SPEED, REEF_CHANGE_IDEAL_NETWORK, REEF_CHANGE_GPU_LINK } kind;
    const char *text; // as the user gave it
    char *name;       // of a kernel, region or function
    double speedup;
    uint64_t latency_ns; // one way
    double bytes_per_ns;
};

// Users may leave out arguments, template arguments and a return type.
bool reef_goes_by(const char *name, const char *wanted);

// A bit for each change that names it.
uint32_t reef_changes_naming(const struct reef_change *changes, unsigned count, const char *name);

#endif
