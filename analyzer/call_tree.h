// Sampled time by chain of calls. Inlined functions count as called.
#ifndef REEF_CALL_TREE_H
#define REEF_CALL_TREE_H

#include "analyzer/table.h"
#include "symbols/stacks.h"

struct reef_call_tree *reef_call_tree_new(void);
void reef_call_tree_free(struct reef_call_tree *tree);

void reef_call_tree_add(struct reef_call_tree *tree, const struct reef_named_stack *stack);

// Adds the table `call_tree`: each row is followed by its callees, the one with the most time first.
void reef_report_call_tree(struct reef_call_tree *tree, struct reef_report *report);

#endif
