// The executables and libraries that stacks have led through. Each is defined in the trace when first met.
#ifndef REEF_CPU_MODULES_H
#define REEF_CPU_MODULES_H

#include "tracer/core/guest.h"
#include "tracer/cpu/loaded.h"

#include <stdatomic.h>

enum { REEF_MODULE_SLOTS = 1024 };

// Read without a lock. A reader may meet one that is being replaced, which its generation tells.
struct reef_module_slot {
    _Atomic uint32_t generation; // odd while the slot holds a module
    _Atomic uint32_t checked_at; // what reef_unloads was when it was last seen to be loaded
    struct reef_image image;
    bool is_plumbing; // it passes calls of MPI or CUDA on, and so is never their site
};

REEF_SHARED struct reef_module_slot reef_modules[REEF_MODULE_SLOTS];

// Counts the calls of dlclose.
REEF_SHARED _Atomic uint32_t reef_unloads;

// Counts the definitions of modules. While it stays the same, every address keeps its meaning.
REEF_SHARED _Atomic uint32_t reef_modules_defined;

void reef_modules_start(void);

// The slot of the module that holds an address now; NULL if there is none, or if it cannot be defined.
// Without `may_wait` this is safe in a signal handler, and gives up if a definition needs a busy lock.
struct reef_module_slot *reef_module_at(uintptr_t address, bool may_wait);

// Makes sure that a module is still loaded, and empties its slot if not. May take a system call or two.
bool reef_module_check(struct reef_module_slot *slot);

#endif
