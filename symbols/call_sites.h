// Names the place where the program made a call.
#ifndef REEF_SYMBOLS_CALL_SITES_H
#define REEF_SYMBOLS_CALL_SITES_H

#include "symbols/names.h"

// The first line of the site that is the programmer's own. For REEF_NONE, one of empty names.
const struct reef_source_line *reef_name_call_site(struct reef_names *names, const struct reef_trace *trace,
                                                   uint32_t site);

// Such as "solve (jacobi.c:42)", or empty. Free with g_free.
char *reef_words_for_line(const struct reef_source_line *line);

#endif
