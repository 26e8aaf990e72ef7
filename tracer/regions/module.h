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

// From the dynamic section; 0 or NULL if it has no such entry.
uintptr_t reef_dynamic_entry(const struct reef_code_module *module, ElfW(Sxword) tag);
const void *reef_dynamic_table(const struct reef_code_module *module, ElfW(Sxword) tag);

// Whether any module links to the symbol, but for the one with its definition. Takes the same lock as above.
bool reef_is_imported(const char *symbol, uintptr_t definition);

// These two are for use under the lock, and their results last until the next call.
const char *reef_code_module_path(const struct reef_code_module *module);
// NULL if the file is stripped, or is no longer the one that was loaded. Else sets `*start`, the function's
// own offset.
const char *reef_code_module_symbol(const struct reef_code_module *module, uintptr_t offset,
                                    uintptr_t *start);

#endif
