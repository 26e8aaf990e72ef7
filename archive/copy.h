// Copies one of our own traces, which may still be growing.
#ifndef REEF_COPY_H
#define REEF_COPY_H

#include "archive/error.h"

// `folder` exists and is empty.
bool reef_copy_trace(const char *path, const char *folder, unsigned threads, GError **error);

#endif
