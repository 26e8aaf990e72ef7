// What the commands say to somebody who asks, or who mistypes.
#ifndef REEF_HELP_H
#define REEF_HELP_H

// The section of a command's --help that lists `first` and its further examples. Free it with g_free.
char *reef_examples_of(const char *command, const char *first);

// Prints it on standard output, fitted to the terminal, and returns the exit status.
int reef_print_help(const char *text);

// "did you mean WORD? " with `lead` before the word, or "" if none of `known` is close. Free it with g_free.
char *reef_suggest(const char *typed, const char *lead, const char *const *known);

// Says which variables of the environment look like ours, and are not.
void reef_warn_of_misspelt_variables(void);

#endif
