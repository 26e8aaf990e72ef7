// The parts of the text report that say why the run took its time, and what to change.
#ifndef REEF_PRINT_EXPLANATION_H
#define REEF_PRINT_EXPLANATION_H

#include "analyzer/table.h"

#include <stdio.h>

// At most `most` pieces, each as a paragraph.
void reef_print_advice(FILE *out, const struct reef_table *advice, size_t most);

// Advice, estimates, critical path, waits and efficiency.
void reef_print_explanation(FILE *out, const struct reef_report *report);

#endif
