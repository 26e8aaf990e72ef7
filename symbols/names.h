// Names the code addresses of a trace, from what it keeps or else from the binaries on this machine.
// Threads may share one of these. Everything that it returns is its own, and equal things are the same
// pointer.
#ifndef REEF_NAMES_H
#define REEF_NAMES_H

#include "archive/sample_reader.h"

struct reef_function {
    const char *name;   // demangled; MODULE+0xOFFSET if it has none; in parentheses if it is no function
    const char *symbol; // empty if it has none
    const char *module; // the file's name, without its folder
    const char *file;   // where it is declared; empty and 0 if that is not known
    uint32_t line;
    bool is_cudas; // in one of NVIDIA's libraries, or in a runtime that is linked into the program
};

struct reef_source_line {
    const struct reef_function *function;
    const char *file; // empty and 0 if not known
    uint32_t line;
    uint32_t discriminator;
};

// What one address stands for: the function that holds it, then those that are inlined there. Each has the
// line of the next one's call, and the last has the line of the address itself.
struct reef_place {
    const struct reef_module
        *module; // NULL if it is no real code; else the names come from one of the next two
    const struct reef_binary *binary;
    const struct reef_kept_place *kept;
    uint64_t offset;
    bool is_users;  // in the program itself, or in a library with source lines that is not the system's
    uint32_t count; // at least 1
    struct reef_source_line lines[];
};

static inline const struct reef_source_line *reef_line_of(const struct reef_place *place)
{
    return &place->lines[place->count - 1];
}

// Use it only while the trace is open. Binaries are read when first needed.
struct reef_names *reef_names_new(const struct reef_trace *trace);
void reef_names_free(struct reef_names *names);
typedef struct reef_names reef_names;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_names, reef_names_free)

// For an address as the collector gives them. Never NULL: at worst its function is "(unknown)".
const struct reef_place *reef_name_address(struct reef_names *names, uint32_t process, uint64_t address,
                                           uint64_t time_ns);
const struct reef_place *reef_name_code(struct reef_names *names, struct reef_code_address code);

// The same for one frame of a sample, counted from the outermost.
const struct reef_place *reef_name_frame(struct reef_names *names, struct reef_code_address code,
                                         bool is_innermost);

// A place that only has a name.
const struct reef_place *reef_name_stand_in(struct reef_names *names, const char *name);

// For what another member of the crew has named: the equal function or text of these names.
const struct reef_function *reef_names_adopt(struct reef_names *names, struct reef_function function);
const char *reef_names_keep(struct reef_names *names, const char *text);

// Appends a reef_loss for each binary that was needed so far, and is missing or has changed.
void reef_names_add_losses(struct reef_names *names, GArray *losses);

#endif
