// A recording of what CUPTI reported: entries of a type, a size, that many bytes, and a name ended by a zero.
// Times are the real-time clock's, in nanoseconds.
#ifndef TESTS_RECORDING_H
#define TESTS_RECORDING_H

#include <cupti.h>
#include <string.h>

enum entry_type {
    ENTRY_RECORD, // its name is the one that it points to
    ENTRY_BUFFER_END,
    ENTRY_CALLBACK,  // named after its call; the arguments are left out where we read none
    ENTRY_SYMBOL,    // the kernel of the next callback
    ENTRY_STREAM_ID, // the answer to a question about the last callback
};

struct callback {
    uint64_t time;
    uint16_t domain;
    uint16_t id;
    uint32_t site;
    uint32_t thread; // 0 for the main one
    uint32_t correlation;
    uint32_t result;
    uint32_t context;
    void *arguments[6];
    size_t pitch;
    CUDA_MEMCPY3D pointee; // of the first argument
};

// Where a record keeps a pointer to its name, or NULL.
static inline const char **name_field(CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return &((CUpti_ActivityKernel9 *)record)->name;
    return record->kind == CUPTI_ACTIVITY_KIND_DEVICE ? &((CUpti_ActivityDevice4 *)record)->name : NULL;
}

static inline size_t pointee_size(const char *call)
{
    if (strstr(call, "cuMemAlloc") || strstr(call, "cuMemHostAlloc"))
        return sizeof(void *);
    if (strstr(call, "cuMemcpy2D"))
        return sizeof(CUDA_MEMCPY2D);
    return strstr(call, "cuMemcpy3D") && !strstr(call, "Batch") ? sizeof(CUDA_MEMCPY3D) : 0;
}

#endif
