// The executable or library that holds an address, and the names in its symbol table. None of this allocates.
#ifndef REEF_REGIONS_MODULE_H
#define REEF_REGIONS_MODULE_H

#include <link.h>
#include <stdbool.h>

// Valid while it stays loaded.
struct reef_code_module {
    const char *name; // the loader's; empty for the program itself
    uintptr_t bias;   // added to the addresses in its file
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

// Takes a lock of the loader's, though not the one that it holds while constructors run. Call without ours.
bool reef_code_module_at(uintptr_t address, struct reef_code_module *module);

bool reef_code_module_holds(const struct reef_code_module *module, uintptr_t address);

// These two are for use under the lock, and their results last until the next call.
const char *reef_code_module_path(const struct reef_code_module *module);
// NULL if the file is stripped, or is no longer the one that was loaded. Else sets `*start`, the function's
// own offset.
const char *reef_code_module_symbol(const struct reef_code_module *module, uintptr_t offset,
                                    uintptr_t *start);

#endif
