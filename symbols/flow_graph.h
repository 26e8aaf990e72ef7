// A function's basic blocks, and the jumps between them.
#ifndef REEF_FLOW_GRAPH_H
#define REEF_FLOW_GRAPH_H

#include "symbols/elf_file.h"
#include "symbols/extents.h"

struct reef_basic_block {
    struct reef_extent extent;
    uint64_t last;      // the address of its last instruction
    GArray *successors; // uint32_t
    GArray *predecessors;
};

// An array of reef_basic_block by address, from the entry to as far as the code can be decoded.
GArray *reef_flow_graph_new(const struct reef_elf_file *file, struct reef_extent function);

#endif
