// Numbers and names as people read them. Every result is to be freed with g_free.
#ifndef REEF_WORDS_H
#define REEF_WORDS_H

#include <glib.h>
#include <stdint.h>

char *reef_words_for_time(uint64_t nanoseconds);
char *reef_words_for_bytes(uint64_t bytes);
char *reef_words_for_count(uint64_t count);

// "1 rank", "1,024 ranks".
char *reef_words_for_things(uint64_t count, const char *thing);

// "rank 7" or "ranks 0-3,8", from an ascending array of uint32_t. A long list is cut, and then counted.
char *reef_words_for_ranks(const GArray *ranks);

// Escapes whatever a terminal would act on, and bytes that are not UTF-8.
char *reef_printable(const char *text);

// The columns that printable text takes on a terminal.
size_t reef_text_width(const char *printable);

#endif
