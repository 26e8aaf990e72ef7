// Hidden folders for work in progress. Ctrl-C, SIGTERM, SIGHUP and a closed pipe remove them, and then end
// the command as usual.
#ifndef REEF_CLI_UNFINISHED_H
#define REEF_CLI_UNFINISHED_H

#include <stdbool.h>

struct reef_unfinished_folder {
    char *path;
    char *parent;
    unsigned made_parents; // those that are still empty go with it
};

// NULL, with errno set, if it cannot be made.
struct reef_unfinished_folder *reef_unfinished_folder_new(const char *parent, bool makes_parents);

// Removes it, with all that it still holds.
void reef_unfinished_folder_free(struct reef_unfinished_folder *folder);

// Removes them all, before the process ends. A thread that then makes, frees or places one stops there.
void reef_remove_unfinished(void);

// Between these two, a signal waits.
void reef_hold_signals(void);
void reef_release_signals(void);

#endif
