// The steps of reef_plain_load, in their order.
#ifndef REEF_PLAIN_IMPORT_H
#define REEF_PLAIN_IMPORT_H

#include "archive/load.h"
#include "archive/plain/definitions.h"
#include "archive/plain/plain.h"

struct reef_import {
    struct reef_loader *loader;
    struct reef_trace *trace;
    struct reef_plain *plain;
    const struct reef_otf2_definitions *definitions;
    struct reef_id_table devices; // by the node of the system tree
    GHashTable *hosts;            // from a node of the tree to the trace's, plus 1
    GHashTable *device_numbers;   // devices, by their node and their number there
    uint64_t duplicates;          // definitions that repeat an id
    uint64_t unusable;            // definitions that build on a missing one
};

// Interned in the trace.
static inline const char *reef_import_text(const struct reef_import *import, uint64_t string)
{
    return reef_loader_text(import->loader, reef_otf2_text(import->definitions, string));
}

void reef_import_names(struct reef_import *import); // strings, regions, attributes and parameters
bool reef_import_processes(struct reef_import *import, GError **error);
void reef_import_comms(struct reef_import *import); // with groups, windows and files
void reef_import_metrics(struct reef_import *import);
void reef_import_contexts(struct reef_import *import);
void reef_import_times(struct reef_import *import); // from each location's own files

// The system tree, for reef_import_processes.
void reef_import_devices(struct reef_import *import);
uint32_t reef_import_node(struct reef_import *import, uint32_t tree_node);
void reef_import_location(struct reef_import *import, const struct reef_otf2_location *defined);
void reef_import_process_properties(struct reef_import *import, uint32_t group);

#endif
