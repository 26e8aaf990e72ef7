// OTF2's packed integers: a byte that counts the significant bytes, then those bytes.
#ifndef REEF_ENCODE_H
#define REEF_ENCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef REEF_INLINE
#define REEF_INLINE static inline __attribute__((always_inline))
#endif
// For a branch of a function that sees every event, so that its other branches need save no registers.
#define REEF_APART static __attribute__((noinline))
// On the definition of a function that other files call for most events. See across_files in meson.build.
#ifdef REEF_LINKS_INLINE
#define REEF_INLINE_ACROSS inline __attribute__((always_inline))
#else
#define REEF_INLINE_ACROSS
#endif
// Keeps a pointer in its register. GCC would work it out again from its index at each use.
#define REEF_HOLD(pointer) __asm__("" : "+r"(pointer))
#define REEF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { REEF_PACKED_MAX = 9, REEF_PACKED_UNDEFINED = 0xff };

// Stores a whole word whatever its value: keep REEF_PACKED_MAX bytes free.
REEF_INLINE uint8_t *reef_pack(uint8_t *out, uint64_t value)
{
    unsigned size = value ? (unsigned)(71 - __builtin_clzll(value)) >> 3 : 0;
    out[0] = (uint8_t)size;
    memcpy(out + 1, &value, sizeof value);
    return out + 1 + size;
}

// For the event path, where most values are small. Spends a byte on zero, which any OTF2 reader accepts.
REEF_INLINE uint8_t *reef_pack_quickly(uint8_t *out, uint64_t value)
{
    if (REEF_UNLIKELY(value > UINT8_MAX))
        return reef_pack(out, value);
    out[0] = 1;
    out[1] = (uint8_t)value;
    return out + 2;
}

// A number of up to eight bytes. All eight must be readable.
REEF_INLINE uint64_t reef_load_bytes(const uint8_t *at, size_t size)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value & masks[size];
}

// A span of untrusted bytes. Reading past its end sets `failed` and gives zeros.
struct reef_bytes {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

REEF_INLINE size_t reef_bytes_left(const struct reef_bytes *bytes)
{
    return (size_t)(bytes->end - bytes->at);
}

REEF_INLINE uint64_t reef_bytes_fail(struct reef_bytes *bytes)
{
    bytes->failed = true;
    bytes->at = bytes->end;
    return 0;
}

REEF_INLINE uint64_t reef_read_fixed(struct reef_bytes *bytes, unsigned size)
{
    if (REEF_UNLIKELY(reef_bytes_left(bytes) < size))
        return reef_bytes_fail(bytes);
    uint64_t value = 0;
    if (!__builtin_constant_p(size) && reef_bytes_left(bytes) >= sizeof value) {
        memcpy(&value, bytes->at, sizeof value);
        value &= (1ULL << 4 * size << 4 * size) - 1;
    } else {
        for (unsigned i = 0; i < size; i++)
            value |= (uint64_t)bytes->at[i] << 8 * i;
    }
    bytes->at += size;
    return value;
}

// `width` is 4 or 8. The undefined value comes back as all ones of that width.
REEF_INLINE uint64_t reef_unpack(struct reef_bytes *bytes, unsigned width)
{
    if (__builtin_expect(reef_bytes_left(bytes) >= 2 && bytes->at[0] == 1, 1)) {
        bytes->at += 2;
        return bytes->at[-1];
    }
    unsigned size = (unsigned)reef_read_fixed(bytes, 1);
    if (REEF_UNLIKELY(size > width))
        return size == REEF_PACKED_UNDEFINED ? UINT64_MAX >> 8 * (8 - width) : reef_bytes_fail(bytes);
    return reef_read_fixed(bytes, size);
}

#endif
