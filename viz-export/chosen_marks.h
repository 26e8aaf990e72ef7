// The waits and the stretches of the critical path that an export shows: the longest within its view.
#ifndef REEF_CHOSEN_MARKS_H
#define REEF_CHOSEN_MARKS_H

#include "archive/view.h"
#include "viz-export/mark_source.h"

enum { REEF_MOST_MARKS = 20000 };

// Returns up to `most` of struct reef_mark, cut to the window and by time. If
// there are more, the waits and the path share them evenly. `found` counts all that are in the view.
GArray *reef_choose_marks(const struct reef_mark_source *source, const struct reef_view *view, uint64_t most,
                          uint64_t *found);

// Short, and free of the program's names. Free with g_free.
char *reef_words_for_mark(const struct reef_trace *trace, const struct reef_mark *mark);

#endif
