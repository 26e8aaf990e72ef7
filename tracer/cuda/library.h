// CUPTI, loaded when it is needed.
#ifndef REEF_CUDA_LIBRARY_H
#define REEF_CUDA_LIBRARY_H

#include "tracer/core/guest.h"

#include <cupti.h>
#include <cupti_pcsampling.h>

#define REEF_CUPTI_FUNCTIONS(X)               \
    X(ActivityConfigureUnifiedMemoryCounter); \
    X(ActivityEnable);                        \
    X(ActivityFlushAll);                      \
    X(ActivityGetNextRecord);                 \
    X(ActivityGetNumDroppedRecords);          \
    X(ActivityRegisterCallbacks);             \
    X(ActivityRegisterTimestampCallback);     \
    X(ActivitySetAttribute);                  \
    X(EnableCallback);                        \
    X(GetCallbackName);                       \
    X(GetDeviceId);                           \
    X(GetResultString);                       \
    X(GetStreamIdEx);                         \
    X(GetVersion);                            \
    X(PCSamplingDisable);                     \
    X(PCSamplingEnable);                      \
    X(PCSamplingGetData);                     \
    X(PCSamplingGetNumStallReasons);          \
    X(PCSamplingGetStallReasons);             \
    X(PCSamplingSetConfigurationAttribute);   \
    X(Subscribe);                             \
    X(Unsubscribe)

struct reef_cupti {
#define X(name) __typeof__(&cupti##name) name // NOLINT(bugprone-macro-parentheses)
    REEF_CUPTI_FUNCTIONS(X);
#undef X
    uint32_t version;
};
REEF_SHARED struct reef_cupti reef_cupti;

// Notes the reason in the trace if it fails.
bool reef_cupti_load(void);

const char *reef_cupti_error(CUptiResult result);

#endif
