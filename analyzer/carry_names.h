// Carries functions between the members of a crew, each of which has names of its own.
#ifndef REEF_CARRY_NAMES_H
#define REEF_CARRY_NAMES_H

#include "analyzer/store/carrier.h"
#include "symbols/names.h"

// The function may be NULL.
static inline void reef_carry_function(struct reef_carrier *carrier, struct reef_names *names,
                                       const struct reef_function **function)
{
    bool is_there = !carrier->unpacks && *function;
    struct reef_function copy = is_there ? **function : (struct reef_function){0};
    REEF_CARRY(carrier, &is_there);
    const char **texts[] = {&copy.name, &copy.symbol, &copy.module, &copy.file};
    for (size_t i = 0; is_there && i < G_N_ELEMENTS(texts); i++)
        reef_carry_text(carrier, texts[i]);
    REEF_CARRY(carrier, &copy.line);
    if (carrier->unpacks)
        *function = is_there ? reef_names_adopt(names, copy) : NULL;
}

#endif
