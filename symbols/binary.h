// A module's files as they are now, if they are still those that ran.
#ifndef REEF_BINARY_H
#define REEF_BINARY_H

#include "archive/sampling.h"
#include "symbols/source.h"
#include "symbols/symbol_table.h"

struct reef_binary {
    const struct reef_module *module;
    char *name;                 // the file's, without its folder
    struct reef_elf_file *code; // each of these three may be NULL
    struct reef_elf_file *debug;
    struct reef_dwarf *source;
    GArray *symbols;
    const char *trouble; // the kind of loss, or NULL
    char *trouble_text;
};

struct reef_binary *reef_binary_open(const struct reef_module *module);
void reef_binary_free(struct reef_binary *binary);

#endif
