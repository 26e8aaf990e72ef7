// What lies behind the opaque types of reeftrace/read.h.
#ifndef REEF_API_HANDLES_H
#define REEF_API_HANDLES_H

#include "archive/trace.h"
#include "include/reeftrace/read.h"

struct reeftrace_trace {
    struct reef_trace *trace;
};

static inline int64_t reef_public_id(uint64_t id)
{
    return id == REEF_NONE ? REEFTRACE_NONE : (int64_t)id;
}

static inline int64_t reef_public_amount(uint64_t amount)
{
    return amount == UINT64_MAX ? REEFTRACE_NONE : (int64_t)MIN(amount, INT64_MAX);
}

#endif
