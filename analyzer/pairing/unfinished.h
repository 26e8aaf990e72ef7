// Follows a process's launches whose work never came, to tell what a call that hangs in CUDA is waiting for.
#ifndef REEF_UNFINISHED_H
#define REEF_UNFINISHED_H

#include "analyzer/spans.h"

struct reef_unfinished;

struct reef_unfinished *reef_unfinished_new(const struct reef_trace *trace,
                                            const struct reef_process *process);
void reef_unfinished_free(struct reef_unfinished *unfinished);
void reef_unfinished_see(struct reef_unfinished *unfinished, const struct reef_location_reader *reader,
                         const struct reef_span *span);

// Names the process's oldest such launch, or its last if `call` kept CUPTI from reporting. NULL if there is
// none, or if `unfinished` is NULL; else free with g_free.
char *reef_words_for_unfinished(const struct reef_unfinished *unfinished, const char *call);

#endif
