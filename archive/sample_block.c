#include "archive/sample_block.h"

enum { LONGEST_NUMBER = 10, LONGEST_SAMPLE = (4 + REEF_DEEPEST_STACK) * LONGEST_NUMBER };

static void put_number(struct reef_pen *pen, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        reef_pen_byte(pen, (uint8_t)number | 0x80);
    reef_pen_byte(pen, (uint8_t)number);
}

static uint64_t get_number(struct reef_bytes *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = reef_read_fixed(bytes, 1);
        number |= (byte & 0x7f) << shift;
        if (byte <= 0x7f)
            return number;
    }
    return reef_bytes_fail(bytes);
}

// Levels count from the outermost frame.
static uintptr_t at_level(const struct reef_stack *stack, uint32_t level)
{
    return stack->addresses[stack->depth - 1 - level];
}

// An address is stored as its distance from the one that it replaces, or else from its caller's.
static uintptr_t expected_at(const struct reef_stack *stack, const struct reef_stack *previous,
                             uint32_t level, uint32_t kept)
{
    if (level == kept && level < previous->depth)
        return at_level(previous, level);
    return level > 0 ? at_level(stack, level - 1) : 0;
}

bool reef_sample_block_has_room(const struct reef_block *block, unsigned samples)
{
    return reef_fill_bytes(reef_block_fill(block)) + samples * LONGEST_SAMPLE <= REEF_BLOCK_DATA;
}

void reef_sample_block_add(struct reef_block *block, uint64_t ticks, uint64_t weight_us,
                           const struct reef_stack *stack, struct reef_stack *previous)
{
    // Rounded up, so that no sample comes before the definitions of its modules.
    uint64_t elapsed =
        ticks > block->last_ticks ? (ticks - block->last_ticks - 1) / REEF_SAMPLE_TICKS + 1 : 0;
    uint32_t kept = 0;
    while (kept < stack->depth && kept < previous->depth && at_level(stack, kept) == at_level(previous, kept))
        kept++;
    struct reef_pen pen = reef_pen_open(block);
    put_number(&pen, elapsed);
    put_number(&pen, weight_us);
    put_number(&pen, previous->depth - kept);
    put_number(&pen, stack->depth - kept);
    for (uint32_t level = kept; level < stack->depth; level++) {
        uint64_t distance = at_level(stack, level) - expected_at(stack, previous, level, kept);
        put_number(&pen, distance << 1 ^ -(distance >> 63));
    }
    block->last_ticks += elapsed * REEF_SAMPLE_TICKS;
    pen.counts += (uint64_t)1 << 32;
    reef_pen_commit(&pen);
    previous->depth = stack->depth;
    memcpy(previous->addresses, stack->addresses, stack->depth * sizeof *stack->addresses);
}

size_t reef_sample_frame(const struct reef_block *block, uint8_t frame[REEF_LARGEST_SAMPLE_FRAME],
                         bool compresses)
{
    uint64_t fill = reef_block_fill(block);
    struct reef_frame_header header = {
        .kind = REEF_FRAME_SAMPLES,
        .header_size = sizeof header,
        .stored_size = reef_fill_bytes(fill),
        .expanded_size = reef_fill_bytes(fill),
        .base_ticks = block->base_ticks,
        .last_ticks = block->last_ticks,
        .location = block->location,
        .sequence = block->sequence,
        .events = (uint16_t)reef_fill_events(fill),
        .source = REEF_SOURCE_SAMPLES,
    };
    if (!compresses || !reef_frame_compress(&header, block->data, frame + sizeof header))
        memcpy(frame + sizeof header, block->data, header.stored_size);
    reef_frame_finish(&header, frame);
    return sizeof header + header.stored_size;
}

bool reef_sample_decode(struct reef_bytes *bytes, struct reef_raw_sample *sample)
{
    struct reef_stack *stack = &sample->stack;
    sample->ticks += get_number(bytes) * REEF_SAMPLE_TICKS;
    sample->weight_us = get_number(bytes);
    uint64_t left = get_number(bytes);
    uint64_t entered = get_number(bytes);
    if (left > stack->depth || entered > REEF_DEEPEST_STACK - (stack->depth - left))
        return false;
    sample->kept = stack->depth - (uint32_t)left;
    uintptr_t address = expected_at(stack, stack, sample->kept, sample->kept);
    memmove(stack->addresses + entered, stack->addresses + left, sample->kept * sizeof address);
    stack->depth = sample->kept + (uint32_t)entered;
    while (entered > 0) {
        uint64_t folded = get_number(bytes);
        address += folded >> 1 ^ -(folded & 1);
        stack->addresses[--entered] = address;
    }
    return !bytes->failed && stack->depth > 0;
}
