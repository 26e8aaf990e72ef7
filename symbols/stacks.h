// Adds up the samples that have the same stack, and names them. Memory follows one process's distinct stacks.
#ifndef REEF_STACKS_H
#define REEF_STACKS_H

#include "archive/view.h"
#include "symbols/names.h"

// The stack that stands for a process's CPU time beyond its samples.
#define REEF_NOT_SAMPLED "(not sampled)"

struct reef_named_stack {
    uint32_t process;
    uint64_t weight_ns;
    uint64_t samples;
    uint32_t depth;
    const struct reef_place *places[REEF_DEEPEST_STACK]; // outermost first
};

typedef void reef_stack_visitor(void *context, const struct reef_named_stack *stack);

// Visits the stacks that were sampled in a view one at a time, process by process, and in the same order for
// any number of threads. `damage` has an entry for each process, and gets what this member finds. All members
// of a crew call it together; the chief names and visits the stacks of all.
void reef_for_each_stack_in(const struct reef_view *view, const struct reef_trace *trace,
                            struct reef_names *names, unsigned threads, struct reef_damage *damage,
                            reef_stack_visitor *visit, void *context);

// Finds the same damage, but names nothing and so opens no binary.
void reef_check_samples_in(const struct reef_view *view, const struct reef_trace *trace, unsigned threads,
                           struct reef_damage *damage);

#endif
