// A file of ours in a process that may close any descriptor, reuse its number, or change directory.
#ifndef REEF_OUTPUT_H
#define REEF_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All functions set errno when they fail, and are safe in a signal handler.
struct reef_output {
    char path[PATH_MAX]; // absolute; empty once closed
    int descriptor;
};

bool reef_output_create(struct reef_output *output, const char *stem, const char *suffix);
bool reef_output_write(struct reef_output *output, uint64_t offset, const void *data, size_t size);
void reef_output_close(struct reef_output *output);
void reef_output_delete(struct reef_output *output);

// A descriptor that is still ours, or -1.
int reef_output_descriptor(struct reef_output *output);

// Growing a file past `ulimit -f` would kill the job with SIGXFSZ.
bool reef_size_is_allowed(uint64_t size);

// Returns the descriptor's new number, out of the program's way, or -1.
int reef_move_descriptor_high(int descriptor);

#endif
