// Where a binary's functions start and end, and what the linker calls them.
#ifndef REEF_SYMBOL_TABLE_H
#define REEF_SYMBOL_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/extents.h"

struct reef_symbol {
    struct reef_extent extent;
    const char *name; // belongs to its file; NULL for a function that only the unwind table knows
};

// An array of reef_symbol for reef_extent_holding. Either file may be NULL.
GArray *reef_symbol_table_new(const struct reef_elf_file *binary, const struct reef_elf_file *debug);

// Without its version, and without what a compiler adds for a part or a copy of a function. Free with g_free.
char *reef_plain_symbol(const char *symbol);

#endif
