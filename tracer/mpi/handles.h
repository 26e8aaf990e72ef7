// The communicators, groups, windows and files that the program holds, by handle.
#ifndef REEF_MPI_HANDLES_H
#define REEF_MPI_HANDLES_H

#include "tracer/core/thread.h"

// Never freed, only reused: a thread may cache a pointer, and needs only to compare the handle.
struct reef_mpi_comm {
    uint64_t handle;
    uint32_t id;
    uint32_t rank;
    uint32_t size;
    uint32_t peers; // the other side's size in an intercommunicator, else `size`
    uint32_t group;
    uint32_t remote_group; // REEF_NONE unless it is an intercommunicator
    uint64_t creations;    // of communicators, windows and files; all members count alike
    struct reef_mpi_comm *next_unused;
};

struct reef_mpi_comm *reef_mpi_comm_find(uint64_t handle);

// Replaces whatever the handle meant before. NULL if there is no memory.
struct reef_mpi_comm *reef_mpi_comm_add(const struct reef_mpi_comm *comm);

// With an id other than REEF_NONE, only if the handle still means that one: another thread may have got it.
void reef_mpi_comm_forget(uint64_t handle, uint32_t id);

// Defines a group of world ranks, unless an equal one is defined already.
uint32_t reef_mpi_group(const uint64_t *ranges, size_t count);

// Stands in for the ordinal where the members share no parent: counts the earlier ones with these groups.
uint64_t reef_mpi_orphan_ordinal(uint32_t group, uint32_t remote_group);

enum reef_epoch { REEF_ACCESS, REEF_EXPOSURE };

// Where one-sided operations are complete. At the end of an epoch OTF2 wants the first only.
enum reef_settlement { REEF_SETTLE_HERE, REEF_SETTLE_BOTH, REEF_SETTLE_EPOCH };

// Operations on one target that finish together share a matching id: the target's rank.
struct reef_mpi_window {
    uint64_t handle;
    uint32_t id;
    uint32_t size;
    bool is_allocated;
    uint32_t epoch_groups[2];
    uint8_t *unsettled; // by target
    uint32_t *busy_targets;
    uint32_t busy_count;
};

struct reef_mpi_window *reef_mpi_window_find(uint64_t handle);
void reef_mpi_window_add(uint64_t handle, uint32_t id, uint32_t size, bool is_allocated);
void reef_mpi_window_forget(uint64_t handle, uint32_t id);
void reef_mpi_window_access(struct reef_mpi_window *window, uint32_t target);

// Writes the completions for one target, or for all if that is REEF_NONE.
struct reef_pen reef_mpi_window_settle(struct reef_mpi_window *window, struct reef_thread *thread,
                                       struct reef_pen pen, uint32_t target, enum reef_settlement settlement);

// These take and give the file's id; REEF_NONE for an unknown handle.
uint32_t reef_mpi_file_find(uint64_t handle);
uint32_t reef_mpi_file_add(uint64_t handle, struct reef_mpi_comm *comm, const char *path);
void reef_mpi_file_forget(uint64_t handle, uint32_t id);

#endif
