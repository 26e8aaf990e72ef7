// Samples in a block or a frame. Each stores only how its stack differs from the one before. All of this is
// safe in a signal handler.
#ifndef REEF_SAMPLE_BLOCK_H
#define REEF_SAMPLE_BLOCK_H

#include "archive/frame.h"
#include "archive/sample_format.h"

enum { REEF_LARGEST_SAMPLE_FRAME = sizeof(struct reef_frame_header) + REEF_BLOCK_DATA };

// Innermost first. Each address lies within its instruction; 0 stands for what is not known.
struct reef_stack {
    uint32_t depth;
    uintptr_t addresses[REEF_DEEPEST_STACK];
};

// Whether that many samples fit, however deep.
bool reef_sample_block_has_room(const struct reef_block *block, unsigned samples);

// `previous` is the block's last stack, of depth 0 in a new block, and becomes this one.
void reef_sample_block_add(struct reef_block *block, uint64_t ticks, uint64_t weight_us,
                           const struct reef_stack *stack, struct reef_stack *previous);

// Returns the size of the frame. Compressing needs a roomy stack.
size_t reef_sample_frame(const struct reef_block *block, uint8_t frame[REEF_LARGEST_SAMPLE_FRAME],
                         bool compresses);

struct reef_raw_sample {
    uint64_t ticks;
    uint64_t weight_us;
    uint32_t kept; // outermost addresses that are those of the sample before
    struct reef_stack stack;
};

// `sample` holds the one before; for a frame's first, the base time and a depth of 0. False on garbage.
bool reef_sample_decode(struct reef_bytes *bytes, struct reef_raw_sample *sample);

#endif
