// A function's basic blocks, and the jumps between them.
#ifndef REEF_FLOW_GRAPH_H
#define REEF_FLOW_GRAPH_H

#include "symbols/elf_file.h"
#include "symbols/extents.h"

// Indices of blocks.
struct reef_edges {
    uint32_t *blocks;
    uint32_t count;
};

struct reef_basic_block {
    struct reef_extent extent;
    uint64_t last; // the address of its last instruction
    struct reef_edges successors;
    struct reef_edges predecessors;
};

struct reef_flow_graph {
    GArray *blocks;  // by address, from the entry to as far as the code can be decoded
    uint32_t *edges; // what they point into
};

// The linker's stubs have no blocks.
struct reef_flow_graph reef_flow_graph_of(const struct reef_elf_file *file, struct reef_extent function);
void reef_flow_graph_clear(struct reef_flow_graph *graph);

#endif
