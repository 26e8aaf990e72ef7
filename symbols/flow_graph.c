#include "symbols/flow_graph.h"

#include "symbols/instructions.h"

enum { LARGEST_FUNCTION = 1 << 20 };

struct decoded {
    uint64_t address;
    struct reef_instruction instruction;
};

struct edge {
    uint32_t from;
    uint32_t to;
};

static struct reef_basic_block *block_at(GArray *blocks, guint index)
{
    return &g_array_index(blocks, struct reef_basic_block, index);
}

static bool has_target(const struct reef_instruction *instruction)
{
    return instruction->flow == REEF_FLOW_EITHER || instruction->flow == REEF_FLOW_JUMP;
}

static GArray *decode(const struct reef_elf_file *file, struct reef_extent function)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct decoded));
    size_t size = 0;
    const uint8_t *code = reef_elf_bytes_at(file, function.start, &size);
    GElf_Ehdr header;
    // Stubs follow each other without being one function, and their computed jumps would look like a loop.
    if (!code || !gelf_getehdr(file->elf, &header) || reef_elf_has_stub_at(file, function.start))
        return all;
    size = MIN(size, MIN(function.end - function.start, LARGEST_FUNCTION));
    struct decoded next;
    for (size_t at = 0;
         at < size && reef_decode_instruction(header.e_machine, code + at, size - at, &next.instruction);
         at += next.instruction.size) {
        next.address = function.start + at;
        g_array_append_val(all, next);
    }
    return all;
}

// Returns the last instruction of each block.
static GArray *split(GArray *blocks, const GArray *code)
{
    GArray *endings = g_array_new(FALSE, FALSE, sizeof(struct reef_instruction));
    if (code->len == 0)
        return endings;
    const struct decoded *all = (const struct decoded *)code->data;
    uint64_t start = all[0].address;
    uint64_t size = all[code->len - 1].address - start + 1;
    g_autofree bool *is_target = g_new0(bool, size);
    for (guint i = 0; i < code->len; i++) {
        uint64_t target = all[i].address + (uint64_t)all[i].instruction.distance - start;
        if (has_target(&all[i].instruction) && target < size)
            is_target[target] = true;
    }
    for (guint i = 0; i < code->len; i++) {
        uint64_t end = all[i].address + all[i].instruction.size;
        if (all[i].instruction.flow == REEF_FLOW_ON && i + 1 < code->len && !is_target[end - all[0].address])
            continue;
        struct reef_basic_block block = {{start, end}, .last = all[i].address};
        g_array_append_val(blocks, block);
        g_array_append_val(endings, all[i].instruction);
        start = end;
    }
    return endings;
}

static void link_blocks(GArray *blocks, GArray *edges, uint32_t from, uint32_t to)
{
    g_array_append_val(edges, ((struct edge){from, to}));
    block_at(blocks, from)->successors.count++;
    block_at(blocks, to)->predecessors.count++;
}

// The cases of a switch are the blocks after it that nothing else leads to.
static void link_computed_jumps(GArray *blocks, GArray *edges, const GArray *endings)
{
    bool has_switch = false;
    uint32_t latest = 0;
    for (uint32_t i = 0; i < blocks->len; i++) {
        if (has_switch && block_at(blocks, i)->predecessors.count == 0)
            link_blocks(blocks, edges, latest, i);
        if (g_array_index(endings, struct reef_instruction, i).flow == REEF_FLOW_COMPUTED) {
            has_switch = true;
            latest = i;
        }
    }
}

static uint32_t *make_room(struct reef_edges *counted, uint32_t *room)
{
    uint32_t *after = room + counted->count;
    *counted = (struct reef_edges){room, 0};
    return after;
}

static uint32_t *list_edges(GArray *blocks, const GArray *edges)
{
    uint32_t *all = g_new(uint32_t, 2 * (size_t)edges->len + 1);
    uint32_t *room = all;
    for (guint i = 0; i < blocks->len; i++)
        room =
            make_room(&block_at(blocks, i)->predecessors, make_room(&block_at(blocks, i)->successors, room));
    for (guint i = 0; i < edges->len; i++) {
        struct edge edge = g_array_index(edges, struct edge, i);
        struct reef_edges *successors = &block_at(blocks, edge.from)->successors;
        struct reef_edges *predecessors = &block_at(blocks, edge.to)->predecessors;
        successors->blocks[successors->count++] = edge.to;
        predecessors->blocks[predecessors->count++] = edge.from;
    }
    return all;
}

struct reef_flow_graph reef_flow_graph_of(const struct reef_elf_file *file, struct reef_extent function)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct reef_basic_block));
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    g_autoptr(GArray) code = decode(file, function);
    g_autoptr(GArray) endings = split(blocks, code);
    for (uint32_t i = 0; i < blocks->len; i++) {
        const struct reef_instruction *ending = &g_array_index(endings, struct reef_instruction, i);
        if (ending->flow <= REEF_FLOW_EITHER && i + 1 < blocks->len)
            link_blocks(blocks, edges, i, i + 1);
        if (!has_target(ending))
            continue;
        const struct reef_basic_block *target =
            reef_extent_holding(blocks, block_at(blocks, i)->last + (uint64_t)ending->distance);
        if (target)
            link_blocks(blocks, edges, i, (uint32_t)(target - block_at(blocks, 0)));
    }
    link_computed_jumps(blocks, edges, endings);
    return (struct reef_flow_graph){blocks, list_edges(blocks, edges)};
}

void reef_flow_graph_clear(struct reef_flow_graph *graph)
{
    g_array_unref(graph->blocks);
    g_free(graph->edges);
}
