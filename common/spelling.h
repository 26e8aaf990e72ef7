// What somebody probably meant to type.
#ifndef REEF_SPELLING_H
#define REEF_SPELLING_H

#include <stddef.h>

// The one among `known`, which ends with NULL, that the first `length` bytes of `word` are a slip for: a few
// letters off, or the start of only that one. Case does not count, nor _ against -. NULL if none is close.
const char *reef_closest_word(const char *word, size_t length, const char *const *known);

// For an entry of the environment, NAME=VALUE: the variable of ours that it misspells, or NULL.
const char *reef_misspelt_variable(const char *entry);

// Takes the length of the name, the entry, and that variable.
#define REEF_MISSPELT_VARIABLE "%.*s has no effect: did you mean %s?"

#endif
