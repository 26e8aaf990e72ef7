// A time as a short number: its distance from the one before, with the sign in the lowest bit.
#ifndef REEF_TIME_STEPS_H
#define REEF_TIME_STEPS_H

#include "archive/encode.h"

static inline uint64_t reef_step_to(uint64_t *last_ns, uint64_t time_ns)
{
    uint64_t step = time_ns - *last_ns;
    *last_ns = time_ns;
    return step << 1 ^ -(step >> 63);
}

static inline uint64_t reef_step_by(uint64_t *last_ns, uint64_t step)
{
    return *last_ns += step >> 1 ^ -(step & 1);
}

REEF_INLINE uint8_t *reef_pack_time(uint8_t *out, uint64_t *last_ns, uint64_t time_ns)
{
    return reef_pack(out, reef_step_to(last_ns, time_ns));
}

REEF_INLINE uint64_t reef_unpack_time(struct reef_bytes *bytes, uint64_t *last_ns)
{
    return reef_step_by(last_ns, reef_unpack(bytes, sizeof *last_ns));
}

#endif
