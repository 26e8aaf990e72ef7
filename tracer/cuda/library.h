// CUPTI, loaded when it is needed.
#ifndef REEF_CUDA_LIBRARY_H
#define REEF_CUDA_LIBRARY_H

#include "tracer/core/guest.h"

#include <cupti.h>

#define REEF_CUPTI_FUNCTIONS(X)           \
    X(ActivityEnable);                    \
    X(ActivityFlushAll);                  \
    X(ActivityGetNextRecord);             \
    X(ActivityGetNumDroppedRecords);      \
    X(ActivityRegisterCallbacks);         \
    X(ActivityRegisterTimestampCallback); \
    X(ActivitySetAttribute);              \
    X(EnableCallback);                    \
    X(GetCallbackName);                   \
    X(GetResultString);                   \
    X(GetVersion);                        \
    X(SetThreadIdType);                   \
    X(Subscribe);                         \
    X(Unsubscribe)

struct reef_cupti {
#define X(name) __typeof__(&cupti##name) name // NOLINT(bugprone-macro-parentheses)
    REEF_CUPTI_FUNCTIONS(X);
#undef X
};
REEF_SHARED struct reef_cupti reef_cupti;

// Notes the reason in the trace if it fails.
bool reef_cupti_load(void);

#endif
