#include "archive/block.h"

void reef_block_retire(struct reef_block *block)
{
    uint32_t generation = atomic_load_explicit(&block->generation, memory_order_relaxed);
    atomic_store_explicit(&block->generation, generation + generation % 2, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

void reef_block_start(struct reef_block *block, uint32_t location, enum reef_source source, uint32_t sequence,
                      uint64_t ticks, const uint32_t *open, uint32_t depth)
{
    reef_block_retire(block);
    block->location = location;
    block->source = source;
    block->sequence = sequence;
    block->base_ticks = block->last_ticks = ticks;
    block->depth = depth;
    block->stated = depth < REEF_MAX_STATED_REGIONS ? depth : REEF_MAX_STATED_REGIONS;

    struct reef_pen pen = reef_pen_at(block, 0);
    for (uint32_t i = depth - block->stated; i < depth; i++) {
        reef_pen_byte(&pen, REEF_ENTER);
        reef_pen_number(&pen, open[i]);
    }
    reef_pen_commit(&pen);
    atomic_fetch_add_explicit(&block->generation, 1, memory_order_release);
}

bool reef_block_snapshot(const struct reef_block *block, struct reef_block *copy)
{
    // A busy writer may start a new block under the copy; it cannot keep that up for long.
    for (int attempt = 0; attempt < 8; attempt++) {
        uint32_t generation = atomic_load(&block->generation);
        uint64_t committed = atomic_load(&block->committed);
        uint64_t tentative = atomic_load(&block->tentative);
        memcpy(copy, block, sizeof *copy);
        atomic_thread_fence(memory_order_acquire);
        bool at_rest =
            atomic_load(&block->tentative) == tentative && atomic_load(&block->committed) == committed;
        if (atomic_load(&block->generation) != generation)
            continue;

        uint64_t fill = at_rest ? tentative : committed;
        atomic_store(&copy->committed, fill);
        atomic_store(&copy->tentative, fill);
        return generation % 2 == 1 && reef_fill_fits(fill) && reef_fill_events(fill) > 0;
    }
    return false;
}
