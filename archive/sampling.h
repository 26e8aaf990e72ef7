// What a trace knows of one process's samples without reading them: its modules, frames and standstills.
#ifndef REEF_SAMPLING_H
#define REEF_SAMPLING_H

#include "archive/definition.h"
#include "archive/sample_format.h"
#include "archive/trace.h"

// An executable or a library, of any number of processes.
struct reef_module {
    uint32_t id;          // among the trace's
    const char *identity; // the same pointer for the same file, in all processes
    const char *path;
    const char *build_id; // in hex; if empty, the next two tell the file
    uint64_t file_size;
    uint64_t modified_ns;
    enum reef_module_role role;
};

// A module as one process had it loaded.
struct reef_load {
    const struct reef_module *module;
    uint64_t bias; // added to the addresses in the file
    uint64_t since_ns;
};

struct reef_sampled_thread {
    struct reef_frame_list frames; // of samples, by time

    // Its latest standstill, unless it has recorded something since.
    enum reef_standstill standstill;
    uint64_t still_since_ns;
    uint64_t noted_ns;
    GArray *blocked_stack; // uint64_t, innermost first
};

void reef_sampling_clear(struct reef_sampling *sampling);

// Finds the thread, or adds it.
struct reef_sampled_thread *reef_sampling_add_thread(struct reef_sampling *sampling, uint32_t local_id);

// Modules come in the order of their times. False if there are too many.
bool reef_sampling_add_module(struct reef_sampling *sampling, uint64_t start, uint64_t size,
                              struct reef_load load);

// For another member of the crew, whose own are replaced.
void reef_sampling_put_modules(const struct reef_sampling *sampling, GByteArray *parcel);
void reef_sampling_take_modules(struct reef_sampling *sampling, const struct reef_trace *trace,
                                struct reef_bytes *bytes);
void reef_sampling_drop_modules(struct reef_sampling *sampling);

// Adds a copy to the trace's modules.
const struct reef_module *reef_add_module(struct reef_trace *trace, struct reef_module module);

// Takes in a definition of sampling, a module, a standstill or a call site.
struct reef_unifier;
void reef_unify_sampling(struct reef_unifier *unifier, const struct reef_definition *definition);

// Corrects the times of its modules and standstills.
void reef_sampling_retime(struct reef_sampling *sampling, const GArray *shifts);

// NULL unless the location has a standstill, or samples that this member of the crew can read.
const struct reef_sampled_thread *reef_sampled_thread_at(const struct reef_trace *trace, uint32_t location);

// The module that held an address at that time, or NULL.
const struct reef_load *reef_load_holding(const struct reef_sampling *sampling, uint64_t address,
                                          uint64_t time_ns);

#endif
