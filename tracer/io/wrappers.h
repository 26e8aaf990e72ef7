// Stands in for libc's functions that read and write descriptors.
#ifndef REEF_IO_WRAPPERS_H
#define REEF_IO_WRAPPERS_H

// Looks up libc's functions now, because a signal handler could not.
void reef_io_resolve(void);

#endif
