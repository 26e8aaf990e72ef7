// Decodes machine code just far enough to know where it may go next: aarch64, and with Zydis x86-64.
#ifndef REEF_INSTRUCTIONS_H
#define REEF_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum reef_flow {
    REEF_FLOW_ON,       // to the next instruction; calls too
    REEF_FLOW_EITHER,   // there or to the target
    REEF_FLOW_JUMP,     // to the target
    REEF_FLOW_COMPUTED, // anywhere, as in a switch
    REEF_FLOW_END,
};

struct reef_instruction {
    uint32_t size;
    enum reef_flow flow;
    int64_t distance; // of the target, from this instruction's start
};

// `machine` is ELF's number for the processor. False for another processor, or for bytes that are no code.
bool reef_decode_instruction(unsigned machine, const uint8_t *code, size_t size,
                             struct reef_instruction *instruction);

#endif
