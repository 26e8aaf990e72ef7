// What a call may have waited for, and how the pairing's stages refer to that call.
#ifndef REEF_RELEASE_H
#define REEF_RELEASE_H

#include "analyzer/explain/story.h"
#include "analyzer/pairing/journal.h"

// A moment on another location.
struct reef_release {
    uint64_t time_ns; // 0 for none
    uint64_t signal;
    uint32_t location;
    enum reef_mark_kind kind;
};

// The kind of a release that is a mere dependency.
#define REEF_NO_WAIT REEF_MARK_CRITICAL_PATH

static inline bool reef_ends_most_of(const struct reef_release *release, uint64_t begin_ns, uint64_t end_ns)
{
    return release->time_ns > begin_ns && end_ns - release->time_ns <= (end_ns - begin_ns) / 4;
}

struct reef_call_ticket {
    uint64_t thread; // its place in the process
    uint64_t number; // from 1, among the thread's calls that are in the journal
};
#define REEF_NO_CALL ((struct reef_call_ticket){0, 0})

#endif
