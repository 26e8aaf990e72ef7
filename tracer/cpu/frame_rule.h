// How to get from a frame to its caller's, worked out from DWARF's call frame instructions.
// Only the stack pointer, the frame pointer and the return address are followed.
#ifndef REEF_CPU_FRAME_RULE_H
#define REEF_CPU_FRAME_RULE_H

#include "tracer/cpu/eh_frame.h"

// Where the caller's stack pointer comes from.
enum reef_frame_base {
    REEF_BASE_UNKNOWN,
    REEF_BASE_SP,     // the stack pointer plus the offset
    REEF_BASE_FP,     // the frame pointer plus the offset
    REEF_BASE_AT_FP,  // stored there, as in functions that realign the stack
    REEF_BASE_SIGNAL, // the kernel has saved all registers
};

// Where the caller's value of a register is.
enum reef_saved {
    REEF_SAVED_NOT, // still in its register
    REEF_SAVED_AT_BASE,
    REEF_SAVED_AT_FP,
    REEF_SAVED_NOWHERE, // for a return address: there is no caller
    REEF_SAVED_ELSEWHERE,
};

struct reef_frame_rule {
    int32_t base_offset;
    int32_t return_offset;
    int32_t fp_offset;
    uint8_t base : 4;
    uint8_t return_address : 4;
    uint8_t fp;
    uint16_t module; // left to the caller
};

// Safe in a signal handler.
struct reef_frame_rule reef_frame_rule_at(struct reef_eh_tables tables, uintptr_t address);

#endif
