// Where the blocks of a log lie. Each full page of that list goes to the spill too, or it would be most of
// the memory that a long run takes.
#ifndef REEF_LOG_INDEX_H
#define REEF_LOG_INDEX_H

#include "analyzer/store/log_block.h"

enum { REEF_PAGE_BLOCKS = 32 };

struct reef_log_page {
    struct reef_log_block blocks[REEF_PAGE_BLOCKS];
};

// Starts as all zero.
struct reef_log_index {
    struct reef_log_block *pages;  // each full page, described as if it were a block
    struct reef_log_block *latest; // the blocks after those
    uint64_t last_ns;
    uint32_t block_count;
};

static inline uint32_t reef_full_pages(const struct reef_log_index *index)
{
    return index->block_count / REEF_PAGE_BLOCKS;
}

static inline uint32_t reef_latest_blocks(const struct reef_log_index *index)
{
    return index->block_count % REEF_PAGE_BLOCKS;
}

void reef_log_index_add(struct reef_spill *spill, struct reef_log_index *index, struct reef_log_block block);
void reef_log_index_clear(struct reef_log_index *index);

struct reef_log_block reef_log_page_store(struct reef_spill *spill, const struct reef_log_block *blocks);

// The first of these blocks or pages that ends at that time or later; `count` if none does.
uint32_t reef_first_reaching(const struct reef_log_block *list, uint32_t count, uint64_t time_ns);

#endif
