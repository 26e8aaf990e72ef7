// Text that fits the terminal. What goes to a file or a pipe stays as it is.
#ifndef REEF_SCREEN_H
#define REEF_SCREEN_H

#include <stdio.h>

// For a terminal, a stream that breaks long lines between their words; else `out` itself. One at a time.
FILE *reef_screen_open(FILE *out);

// Leaves the stream behind it open.
void reef_screen_close(FILE *stream);

// Has the screen end with a note that columns were left out.
void reef_screen_note_cut(void);

// The columns of a terminal, or of the screen on one: $COLUMNS, else its own. SIZE_MAX for anything else.
size_t reef_screen_width(FILE *stream);

// Prints one line of printable text within `width` columns. What does not fit goes on below, indented.
void reef_print_wrapped(FILE *out, const char *line, size_t indent, size_t width);

#endif
