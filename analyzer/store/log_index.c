#include "analyzer/store/log_index.h"

struct reef_log_block reef_log_page_store(struct reef_spill *spill, const struct reef_log_block *blocks)
{
    size_t size = sizeof(struct reef_log_page);
    return (struct reef_log_block){blocks[REEF_PAGE_BLOCKS - 1].last_ns, reef_spill_put(spill, blocks, size),
                                   size};
}

void reef_log_index_add(struct reef_spill *spill, struct reef_log_index *index, struct reef_log_block block)
{
    uint32_t pages = reef_full_pages(index);
    uint32_t latest = reef_latest_blocks(index);
    index->latest = g_renew(struct reef_log_block, index->latest, latest + 1);
    index->latest[latest] = block;
    index->last_ns = block.last_ns;
    index->block_count++;
    if (reef_full_pages(index) == pages)
        return;
    index->pages = g_renew(struct reef_log_block, index->pages, pages + 1);
    index->pages[pages] = reef_log_page_store(spill, index->latest);
    g_clear_pointer(&index->latest, g_free);
}

void reef_log_index_clear(struct reef_log_index *index)
{
    g_free(index->pages);
    g_free(index->latest);
    *index = (struct reef_log_index){0};
}

uint32_t reef_first_reaching(const struct reef_log_block *list, uint32_t count, uint64_t time_ns)
{
    uint32_t first = 0;
    while (first < count) {
        uint32_t middle = first + (count - first) / 2;
        if (list[middle].last_ns < time_ns)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}
