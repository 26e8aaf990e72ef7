// Times in temporary files: as the difference from the time before, with the sign in the lowest bit.
#ifndef REEF_CLOCKS_DIFFERENCES_H
#define REEF_CLOCKS_DIFFERENCES_H

#include "archive/encode.h"

REEF_INLINE uint8_t *reef_pack_time(uint8_t *out, uint64_t *last_ns, uint64_t ns)
{
    uint64_t difference = ns - *last_ns;
    *last_ns = ns;
    return reef_pack(out, difference << 1 ^ -(difference >> 63));
}

REEF_INLINE uint64_t reef_unpack_time(struct reef_bytes *bytes, uint64_t *last_ns)
{
    uint64_t number = reef_unpack(bytes, sizeof number);
    return *last_ns += number >> 1 ^ -(number & 1);
}

#endif
