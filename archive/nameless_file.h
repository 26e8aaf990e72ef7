#ifndef REEF_NAMELESS_FILE_H
#define REEF_NAMELESS_FILE_H

#include <stdint.h>
#include <stdio.h>

// A file in $TMPDIR, to write and read back, that is gone however the program ends. NULL if none can be made.
FILE *reef_open_nameless_file(void);

// Ends the process unless it gets all the bytes.
void reef_read_back(FILE *file, void *out, size_t size, uint64_t offset);

// With errno as the cause.
_Noreturn void reef_end_for_lost_file(void);

// Its size must stay within this, or the kernel ends the process with SIGXFSZ.
uint64_t reef_largest_file(void);

#endif
