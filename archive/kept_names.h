// Names of code that came with a trace, so that no binary is needed for them.
#ifndef REEF_KEPT_NAMES_H
#define REEF_KEPT_NAMES_H

#include "archive/keyed.h"
#include "archive/trace.h"

#define REEF_NAMES_STEM "names"
#define REEF_NAMES_FILE "names.defs"

// A function, and a line in it. A text may be NULL.
struct reef_kept_line {
    const char *name;
    const char *symbol;
    const char *module;
    const char *declared_file;
    uint32_t declared_line;
    const char *file;
    uint32_t line;
    uint32_t discriminator;
};

struct reef_kept_place {
    struct reef_key key;
    bool is_users;
    uint32_t loop_count;
    uint64_t *loop_tests; // offsets in the same module, for the loops around it from the innermost on
    uint32_t count;
    struct reef_kept_line lines[]; // the function that holds the address, then those inlined there
};

// `module` is an identity. The caller fills the place in; it replaces any earlier one.
struct reef_kept_place *reef_keep_place(struct reef_trace *trace, const char *module, uint64_t offset,
                                        uint32_t count, uint32_t loop_count);

// NULL if it was not kept.
const struct reef_kept_place *reef_kept_place_at(const struct reef_trace *trace, const char *module,
                                                 uint64_t offset);

// Takes in the file of names, if the trace has one.
struct reef_loader;
bool reef_load_kept_names(struct reef_loader *loader, GError **error);

#endif
