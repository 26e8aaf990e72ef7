// Writes a trace's samples, summed over all processes, as text for other tools.
#ifndef REEF_PROFILES_H
#define REEF_PROFILES_H

#include "symbols/stacks.h"

struct reef_profile_export {
    const struct reef_trace *trace;
    const struct reef_view *view;
    struct reef_names *names;
    unsigned threads;
    struct reef_damage *damage; // by process
};

// For flame graphs: a line for each stack, with its nanoseconds. Returns the number of lines.
uint64_t reef_write_folded(const struct reef_profile_export *export, GString *out);

// For clang's -fprofile-sample-use. Returns the number of functions, which need source lines to count.
uint64_t reef_write_llvm_profile(const struct reef_profile_export *export, GString *out);

#endif
