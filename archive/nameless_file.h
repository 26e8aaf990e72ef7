#ifndef REEF_NAMELESS_FILE_H
#define REEF_NAMELESS_FILE_H

#include <stdio.h>

// A file in $TMPDIR, to write and read back, that is gone however the program ends. NULL if none can be made.
FILE *reef_open_nameless_file(void);

#endif
