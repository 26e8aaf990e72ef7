// A recording of CUPTI's activity buffers: for each record its size, its bytes, and the name that it points
// to or stands for, ended by a zero. A size of 0 ends a buffer. Times are CUPTI's own, in nanoseconds.
#ifndef TESTS_RECORDING_H
#define TESTS_RECORDING_H

#include <cupti.h>

#define RECORDING_VARIABLE "CUPTI_RECORDING"

// Where a record keeps a pointer to its name, or NULL.
static inline const char **name_field(CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return &((CUpti_ActivityKernel9 *)record)->name;
    return record->kind == CUPTI_ACTIVITY_KIND_DEVICE ? &((CUpti_ActivityDevice4 *)record)->name : NULL;
}

#endif
