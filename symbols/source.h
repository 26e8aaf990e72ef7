// From an address to functions, files and lines, by a binary's DWARF.
#ifndef REEF_SOURCE_H
#define REEF_SOURCE_H

#include "symbols/elf_file.h"

#include <glib.h>
#include <stdbool.h>

struct reef_dwarf;

// NULL if the file is, or has no debugging information.
struct reef_dwarf *reef_dwarf_open(const struct reef_elf_file *file);
void reef_dwarf_free(struct reef_dwarf *source);

// One function around an address. Texts belong to the source, and may be NULL.
struct reef_scope {
    const char *name;
    const char *linkage_name;
    uint64_t own_code; // an address in a copy of it that is not inlined, or 0
    bool is_fortran;
    const char *declared_file;
    uint32_t declared_line;
    const char *file; // of the address, or of the call of the next scope
    uint32_t line;
    uint32_t
        discriminator; // tells the blocks of one line apart, as clang counts them; 0 from other compilers
};

// An array of reef_scope: the function that holds the address, then those inlined into it. May be empty.
GArray *reef_scopes_at(struct reef_dwarf *source, uint64_t address);

#endif
