#ifndef REEF_SHORTEN_H
#define REEF_SHORTEN_H

#include <stddef.h>

// Fits a C++ name, in valid UTF-8, into `limit` characters. What tells least goes first: the return
// type, the parameters, namespaces inside template arguments, then those arguments from the innermost
// outwards, then the name's own namespaces. Free the result with g_free.
char *reef_shorten_name(const char *name, size_t limit);

// The same for what is no C++ name: it only loses its middle.
char *reef_shorten_text(const char *text, size_t limit);

#endif
