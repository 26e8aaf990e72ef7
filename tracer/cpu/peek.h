// Reads memory that may be unmapped at any moment. Safe in a signal handler; changes errno.
#ifndef REEF_CPU_PEEK_H
#define REEF_CPU_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Returns how many bytes, from the start, could be read.
size_t reef_peek_some(uintptr_t address, void *out, size_t size);

static inline bool reef_peek(uintptr_t address, void *out, size_t size)
{
    return reef_peek_some(address, out, size) == size;
}

// False if the text, with its zero, cannot be read or does not fit.
bool reef_peek_text(uintptr_t address, char *out, size_t size);

void reef_peek_forget_after_fork(void);

#endif
