// The texts that programs hand to NVTX.
#ifndef REEF_NVTX_TEXTS_H
#define REEF_NVTX_TEXTS_H

#include <wchar.h>

// A lasting copy, the same for equal texts. NULL for NULL, or without memory.
const char *reef_intern(const char *text);

// Whatever the program's locale. To be freed. NULL as above.
char *reef_utf8_of(const wchar_t *text);

#endif
