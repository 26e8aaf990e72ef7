// The state while one process's definitions join the trace's.
#ifndef REEF_UNIFY_H
#define REEF_UNIFY_H

#include "archive/definition_file.h"
#include "archive/load.h"

struct reef_unifier {
    struct reef_loader *loader;
    struct reef_found_process *found;
    struct reef_definition_file file;
    struct reef_id_map maps[REEF_REF_KINDS];
    bool keeps_modules;       // any member of the crew may have to name an address of it
    GHashTable *thread_names; // by the kernel's thread id
    GHashTable *stream_names;
    GHashTable *default_streams; // by context
    uint64_t unusable;           // definitions that make no sense, or build on a lost one
};

// Records that the process's id `local` means the trace's `id`.
void reef_unifier_map(struct reef_unifier *unifier, enum reef_reference kind, uint64_t local, uint32_t id);

// Takes in a group, communicator, window or file.
void reef_unify_mpi_object(struct reef_unifier *unifier, const struct reef_definition *definition);

// Takes in a POSIX file, a join, or a region's place in the code. False for any other definition.
bool reef_unify_cpu_object(struct reef_unifier *unifier, const struct reef_definition *definition);

// Takes in a device, context, NCCL communicator or PC samples. False for any other definition.
bool reef_unify_gpu_object(struct reef_unifier *unifier, const struct reef_definition *definition);

// The trace's device for one of the process's ordinals. Makes up a nameless one if need be.
uint32_t reef_unifier_device(struct reef_unifier *unifier, uint64_t ordinal);

#endif
