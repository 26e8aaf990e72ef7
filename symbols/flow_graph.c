#include "symbols/flow_graph.h"

#include "symbols/instructions.h"

enum { LARGEST_FUNCTION = 1 << 20 };

struct decoded {
    uint64_t address;
    struct reef_instruction instruction;
};

static void clear_block(void *data)
{
    struct reef_basic_block *block = data;
    g_array_unref(block->successors);
    g_array_unref(block->predecessors);
}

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
    if (!code || !gelf_getehdr(file->elf, &header))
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
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    const struct decoded *all = (const struct decoded *)code->data;
    for (guint i = 0; i < code->len; i++)
        if (has_target(&all[i].instruction))
            g_hash_table_add(targets,
                             GSIZE_TO_POINTER(all[i].address + (uint64_t)all[i].instruction.distance));
    GArray *endings = g_array_new(FALSE, FALSE, sizeof(struct reef_instruction));
    uint64_t start = code->len > 0 ? all[0].address : 0;
    for (guint i = 0; i < code->len; i++) {
        uint64_t end = all[i].address + all[i].instruction.size;
        if (all[i].instruction.flow == REEF_FLOW_ON && i + 1 < code->len &&
            !g_hash_table_contains(targets, GSIZE_TO_POINTER(end)))
            continue;
        struct reef_basic_block block = {{start, end},
                                         all[i].address,
                                         g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                         g_array_new(FALSE, FALSE, sizeof(uint32_t))};
        g_array_append_val(blocks, block);
        g_array_append_val(endings, all[i].instruction);
        start = end;
    }
    return endings;
}

static void link_blocks(GArray *blocks, uint32_t from, uint32_t to)
{
    g_array_append_val(block_at(blocks, from)->successors, to);
    g_array_append_val(block_at(blocks, to)->predecessors, from);
}

// The cases of a switch are the blocks after it that nothing else leads to.
static void link_computed_jumps(GArray *blocks, const GArray *endings)
{
    bool has_switch = false;
    uint32_t latest = 0;
    for (uint32_t i = 0; i < blocks->len; i++) {
        if (has_switch && block_at(blocks, i)->predecessors->len == 0)
            link_blocks(blocks, latest, i);
        if (g_array_index(endings, struct reef_instruction, i).flow == REEF_FLOW_COMPUTED) {
            has_switch = true;
            latest = i;
        }
    }
}

GArray *reef_flow_graph_new(const struct reef_elf_file *file, struct reef_extent function)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct reef_basic_block));
    g_array_set_clear_func(blocks, clear_block);
    g_autoptr(GArray) code = decode(file, function);
    g_autoptr(GArray) endings = split(blocks, code);
    for (uint32_t i = 0; i < blocks->len; i++) {
        const struct reef_instruction *ending = &g_array_index(endings, struct reef_instruction, i);
        if (ending->flow <= REEF_FLOW_EITHER && i + 1 < blocks->len)
            link_blocks(blocks, i, i + 1);
        if (!has_target(ending))
            continue;
        const struct reef_basic_block *target =
            reef_extent_holding(blocks, block_at(blocks, i)->last + (uint64_t)ending->distance);
        if (target)
            link_blocks(blocks, i, (uint32_t)(target - block_at(blocks, 0)));
    }
    link_computed_jumps(blocks, endings);
    return blocks;
}
