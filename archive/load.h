// The steps of reef_trace_open: list the processes, survey each, give them ranks, index their frames, unify
// their definitions. In each step a member of the crew reads the files of its share, and relays what it
// finds.
#ifndef REEF_LOAD_H
#define REEF_LOAD_H

#include "archive/found.h"

#include <zstd.h>

struct reef_loader {
    struct reef_trace *trace;
    unsigned threads;
    ZSTD_DCtx *zstd;
    GHashTable *ids[REEF_REF_KINDS]; // from a definition's identity to its id plus one
    GHashTable *texts;
    GHashTable *node_ids;
    GHashTable *module_ids;
    GHashTable *device_ids;
    GHashTable *device_numbers; // those taken, by node
    GHashTable *arrays;         // those that processes share
    uint32_t nccl_comms;
};

struct reef_loader *reef_loader_new(struct reef_trace *trace, unsigned threads);
void reef_loader_free(struct reef_loader *loader);

// Looks `key` up in one of the loader's tables. A new key gets the id `next`, and sets `*added`.
uint32_t reef_loader_intern(GHashTable *ids, const void *key, size_t size, uint32_t next, bool *added);
uint32_t reef_loader_string(struct reef_loader *loader, const char *text);
const char *reef_loader_text(struct reef_loader *loader, const char *text);
// For `count` numbers of strided ranges. NULL if a member is no rank.
const struct reef_group *reef_loader_group(struct reef_loader *loader, const uint64_t *ranges, size_t count);
// Replaces the array by an earlier one with the same bytes, if there is one. It must not change any more.
void reef_loader_share(struct reef_loader *loader, GArray **array);
// A copy that the trace owns. Frees the ids of `maps`.
const struct reef_id_map *reef_shared_id_maps(const struct reef_trace *trace,
                                              struct reef_id_map maps[REEF_REF_KINDS]);
void reef_loader_add_loss(struct reef_loader *loader, struct reef_loss loss);

// Sets its family and what it launches.
void reef_classify_region(struct reef_region *region);

// Whether the programmer chose its name, which is then never demangled.
bool reef_is_label(const struct reef_region *region);

// Finds the trace that `path` means, and returns its processes' paths in order.
GPtrArray *reef_list_processes(const char *path, unsigned threads, char **folder, GError **error);

// Reads each process's identity and clock readings into its place in `room`, and adds it to `all`.
bool reef_survey_processes(struct reef_loader *loader, const GPtrArray *paths,
                           struct reef_found_process *room, GPtrArray *all, GError **error);
void reef_process_clear(struct reef_process *process);

// Indexes the live blocks and the events files. Of other members' processes, only the sums are kept.
bool reef_index_frames(struct reef_loader *loader, GPtrArray *all, GError **error);

// Ask right after reading its status.
bool reef_is_running(const struct reef_found_process *found);

// Sets ranks and endings, and sorts by rank.
void reef_assign_ranks(struct reef_loader *loader, GPtrArray *all);

// Moves the processes, their locations and their definitions into the trace. They must be lined up.
bool reef_unify_processes(struct reef_loader *loader, GPtrArray *all, GError **error);

void reef_report_process_losses(struct reef_loader *loader, struct reef_found_process *found);
void reef_report_missing_ranks(struct reef_loader *loader);

#endif
