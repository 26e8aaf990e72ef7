// What a command writes appears whole or not at all: until it is finished, an older output stays as it is.
// Open an output before the long work, so that a bad path is refused at once.
//
// A crew opens and finishes an output together. All may write into a folder; of a file, only the chief's
// stream is kept.
#ifndef REEF_OUTPUT_H
#define REEF_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct reef_output {
    FILE *stream; // of a file
    char *folder; // of a folder: where to put its parts for now

    char *name;
    char *target;
    const char *const *parts;
    bool force;
    struct reef_unfinished_folder *unfinished;
};

// These two return NULL after saying why.

// Without a path, standard output. Links are followed; pipes and devices are written to directly.
struct reef_output *reef_output_file(const char *path, bool force);

// `parts` names the files and folders that the output adds to `path`, and ends with its anchor file and NULL.
// With `force` they replace those that lie beside an older anchor. All else in the folder stays.
struct reef_output *reef_output_folder(const char *path, const char *const *parts, bool force);

// Puts the output in place, or drops it if `status` is REEF_EXIT_REFUSED, and frees it. Returns `status`, or
// REEF_EXIT_REFUSED after saying why it could not be written.
int reef_output_finish(struct reef_output *output, int status);

// Where a link leads, also if nothing is there. NULL unless it is a link. Free with g_free.
char *reef_follow_link(const char *path);

#endif
