// What a reader must know of the job before the figures: that it failed, or that it had too few CPUs.
#ifndef REEF_PRINT_NOTES_H
#define REEF_PRINT_NOTES_H

#include "analyzer/table.h"

#include <stdio.h>

void reef_print_notes(FILE *out, const struct reef_report *report);

#endif
