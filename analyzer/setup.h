#ifndef REEF_ANALYZER_SETUP_H
#define REEF_ANALYZER_SETUP_H

#include "analyzer/table.h"
#include "archive/trace.h"

// Adds the table `setup`: what the ranks ran on and with. Ranks that have the same value share a row.
void reef_report_setup(const struct reef_trace *trace, struct reef_report *report);

// Its words, parted by spaces. Free with g_free.
char *reef_command_line(const struct reef_trace *trace, const struct reef_process *process);

#endif
