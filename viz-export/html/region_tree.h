// How the traced regions nest, and their times: the flame graph that needs no samples.
#ifndef REEF_HTML_REGION_TREE_H
#define REEF_HTML_REGION_TREE_H

#include "analyzer/table.h"
#include "viz-export/html/labels.h"

// The first nodes of every tree.
enum { REEF_TREE_CPU, REEF_TREE_GPU, REEF_TREE_ROOTS };

struct reef_region_tree;

struct reef_region_tree *reef_region_tree_new(void);
void reef_region_tree_free(struct reef_region_tree *tree);

// The node for a call from `parent`. REEF_NONE if the tree is full, or if `parent` is that: the time then
// counts as the caller's own.
uint32_t reef_region_tree_enter(struct reef_region_tree *tree, uint32_t parent, uint32_t label);
void reef_region_tree_add(struct reef_region_tree *tree, uint32_t node, uint64_t inclusive_ns);

// Empties `from` into `total`.
void reef_region_tree_move(struct reef_region_tree *total, struct reef_region_tree *from);

// Adds the table `region_tree`, in which a caller comes before its callees.
void reef_report_region_tree(struct reef_region_tree *tree, const struct reef_labels *labels,
                             struct reef_report *report);

#endif
