#include "analyzer/allocation_map.h"

#include "archive/recent.h"

enum {
    MOST_ROWS = 1024,
    MOST_EXTENTS = 1 << 20,
    ANSWER_BITS = 6,
    PAGE_BYTES = 4096,
    PAGES_IN_CHUNK = 512,
    LARGEST_MIGRATION = 1 << 30, // far more than the driver moves at once
};

struct extent {
    uint64_t address;
    uint64_t bytes;
    struct reef_allocation_row *row;
    GHashTable *chunks; // NULL until a page moves
};

struct chunk {
    struct reef_key key;
    uint32_t moves[PAGES_IN_CHUNK];
};

struct reef_allocation_map {
    GTree *extents;
    struct extent unallocated;
    GHashTable *rows_by_key;
    GPtrArray *rows;
    struct answer {
        uint64_t address;
        struct extent *extent;
    } answers[1 << ANSWER_BITS]; // of searches since the extents last changed
};

// Extents that overlap are equal.
static int by_address(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct extent *a = left;
    const struct extent *b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->bytes ? -1 : 0;
    return a->address - b->address >= b->bytes;
}

static void free_extent(void *extent)
{
    g_clear_pointer(&((struct extent *)extent)->chunks, g_hash_table_unref);
    g_free(extent);
}

struct reef_allocation_map *reef_allocation_map_new(void)
{
    struct reef_allocation_map *map = g_new(struct reef_allocation_map, 1);
    *map = (struct reef_allocation_map){.extents = g_tree_new_full(by_address, NULL, free_extent, NULL),
                                        .rows_by_key = reef_keyed_new(NULL),
                                        .rows = g_ptr_array_new()};
    return map;
}

void reef_allocation_map_free(struct reef_allocation_map *map)
{
    g_tree_unref(map->extents);
    g_hash_table_unref(map->rows_by_key);
    g_ptr_array_unref(map->rows);
    g_free(map);
}

static void forget_extents(struct reef_allocation_map *map)
{
    g_tree_unref(map->extents);
    map->extents = g_tree_new_full(by_address, NULL, free_extent, NULL);
    memset(map->answers, 0, sizeof map->answers);
}

void reef_allocation_map_finish(struct reef_allocation_map *map, GPtrArray *rows)
{
    for (guint i = 0; i < map->rows->len; i++)
        g_ptr_array_add(rows, map->rows->pdata[i]);
    g_ptr_array_set_size(map->rows, 0);
    g_hash_table_remove_all(map->rows_by_key);
    g_clear_pointer(&map->unallocated.chunks, g_hash_table_unref);
    map->unallocated.row = NULL;
    forget_extents(map);
}

static struct reef_allocation_row *row_like(struct reef_allocation_map *map, struct reef_allocation_row like)
{
    like.key = REEF_KEY(REEF_WIDE(like.address), REEF_WIDE(like.bytes << 3 | like.memory));
    struct reef_allocation_row *row = reef_keyed_find(map->rows_by_key, like.key);
    if (!row && map->rows->len >= MOST_ROWS) {
        like = (struct reef_allocation_row){.key = REEF_KEY(0, 0, 0, like.memory),
                                            .process = like.process,
                                            .device = REEF_NONE,
                                            .range = REEF_NONE,
                                            .site = REEF_NONE,
                                            .memory = like.memory,
                                            .first_ns = like.first_ns};
        row = reef_keyed_find(map->rows_by_key, like.key);
    }
    if (!row) {
        row = reef_keyed_ensure(map->rows_by_key, like.key, sizeof *row);
        *row = like;
        g_ptr_array_add(map->rows, row);
    }
    return row;
}

void reef_allocation_map_add(struct reef_allocation_map *map, const struct reef_allocation_row *made)
{
    struct extent *extent = g_new(struct extent, 1);
    *extent = (struct extent){made->address, MAX(made->bytes, 1), row_like(map, *made), NULL};
    extent->row->allocations++;
    while (g_tree_remove(map->extents, extent))
        continue;
    if (g_tree_nnodes(map->extents) == MOST_EXTENTS)
        forget_extents(map);
    g_tree_insert(map->extents, extent, extent);
    memset(map->answers, 0, sizeof map->answers);
}

static struct extent *extent_at(struct reef_allocation_map *map, uint64_t address)
{
    if (!address)
        return NULL;
    struct answer *answer = &map->answers[reef_slot_of(address, ANSWER_BITS)];
    if (answer->address != address)
        *answer = (struct answer){
            address, g_tree_lookup(map->extents, &(struct extent){.address = address, .bytes = 1})};
    return answer->extent;
}

struct reef_allocation_row *reef_allocation_at(struct reef_allocation_map *map, uint64_t address)
{
    const struct extent *extent = extent_at(map, address);
    return extent ? extent->row : NULL;
}

static struct extent *managed_extent_at(struct reef_allocation_map *map, uint32_t process, uint64_t address)
{
    struct extent *extent = extent_at(map, address);
    if (!extent && !map->unallocated.row)
        map->unallocated.row = row_like(map, (struct reef_allocation_row){.process = process,
                                                                          .device = REEF_NONE,
                                                                          .range = REEF_NONE,
                                                                          .site = REEF_NONE,
                                                                          .memory = REEF_MANAGED});
    return extent ? extent : &map->unallocated;
}

struct reef_allocation_row *reef_managed_at(struct reef_allocation_map *map, uint32_t process,
                                            uint64_t address)
{
    return managed_extent_at(map, process, address)->row;
}

void reef_allocation_map_move_pages(struct reef_allocation_map *map, uint32_t process, uint64_t address,
                                    uint64_t bytes, uint64_t length_ns)
{
    enum { HARMLESS_MOVES = 2 };
    struct extent *extent = managed_extent_at(map, process, address);
    struct reef_paging *paging = &extent->row->paging;
    if (!extent->chunks)
        extent->chunks = reef_keyed_new(g_free);
    uint64_t first = address / PAGE_BYTES;
    uint64_t pages = MIN(bytes, LARGEST_MIGRATION) / PAGE_BYTES;
    uint64_t bounced = 0;
    struct chunk *chunk = NULL;
    for (uint64_t page = first; page < first + pages; page++) {
        if (!chunk || page % PAGES_IN_CHUNK == 0)
            chunk =
                reef_keyed_ensure(extent->chunks, REEF_KEY(REEF_WIDE(page / PAGES_IN_CHUNK)), sizeof *chunk);
        uint32_t moves = ++chunk->moves[page % PAGES_IN_CHUNK];
        paging->most_moves = MAX(paging->most_moves, moves);
        paging->bouncing_bytes += moves == HARMLESS_MOVES + 1 ? PAGE_BYTES : 0;
        bounced += moves > HARMLESS_MOVES;
    }
    paging->bounced_bytes += bounced * PAGE_BYTES;
    paging->bounced_ns += pages ? length_ns * bounced / pages : 0;
}
