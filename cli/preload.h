// Running other people's programs with one of our libraries.
#ifndef REEF_PRELOAD_H
#define REEF_PRELOAD_H

#include <stdbool.h>

// Its path, or NULL. In a build, the library lies in `build_folder`, as seen from this program.
char *reef_find_library(const char *name, const char *build_folder);

// Sets the variables for the programs that this one runs. False after saying that the library is missing.
bool reef_preload(const char *name, const char *build_folder);

// Says why, and returns the exit status that a shell would.
int reef_refuse_to_run(const char *program, int cause);

#endif
