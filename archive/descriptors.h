// Keeps a shortage of descriptors from passing for damage to the trace, or for a missing binary.
#ifndef REEF_DESCRIPTORS_H
#define REEF_DESCRIPTORS_H

// For readers that carry on without a file that cannot be opened. Negative then, with errno set. If it is
// descriptors that lack, the process ends.
int reef_open_to_read(const char *path);

// It gets a line that names the file and the cause, on any thread, and must not return. Without one, the
// process aborts as when memory runs out.
void reef_on_descriptor_shortage(void (*end_process)(const char *message));

// How many more could be opened, up to some thousand.
unsigned reef_free_descriptors(void);

#endif
