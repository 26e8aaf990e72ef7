// Finds an address's entry in a loaded module's .eh_frame. Safe in a signal handler, whatever is mapped.
#ifndef REEF_CPU_EH_FRAME_H
#define REEF_CPU_EH_FRAME_H

#include <stdbool.h>
#include <stdint.h>

struct reef_eh_tables {
    uintptr_t index; // .eh_frame_hdr, or 0
    // Memory around it that stays mapped for good, and so can be read without system calls. May be empty.
    uintptr_t lasting_start;
    uintptr_t lasting_size;
};

// Reads bytes through a small window. Past `end`, or on unmapped memory, it sets `failed` and gives zeros.
struct reef_eh_reader {
    struct reef_eh_tables tables;
    uintptr_t at;
    uintptr_t end;
    bool failed;
    uintptr_t window_start;
    uintptr_t window_size;
    uint8_t window[192];
};

uint64_t reef_eh_fixed(struct reef_eh_reader *reader, unsigned size);
uint64_t reef_eh_unsigned(struct reef_eh_reader *reader);
int64_t reef_eh_signed(struct reef_eh_reader *reader);

struct reef_eh_entry {
    uintptr_t function; // its first address
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation;
    bool is_signal_frame;
    // Call frame instructions: those shared with other functions, then its own.
    uintptr_t shared_start;
    uintptr_t shared_end;
    uintptr_t own_start;
    uintptr_t own_end;
};

// The reader starts as all zeros but for its tables.
bool reef_eh_find(struct reef_eh_reader *reader, uintptr_t address, struct reef_eh_entry *entry);

#endif
