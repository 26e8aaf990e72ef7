// Which job this process belongs to, where its files go, and how it introduces itself there.
#ifndef REEF_TRACER_IDENTITY_H
#define REEF_TRACER_IDENTITY_H

#include <limits.h>
#include <stdbool.h>

// Reads the settings and claims the job's folder. False if this process is not to be traced.
bool reef_identity_start(void);

// Stores the path of this process's files, without their suffixes, and makes their folder.
bool reef_identity_place(char stem[PATH_MAX]);

void reef_identity_define(void);

#endif
