// Sorts a long array on several threads, in place.
#ifndef REEF_SHARED_SORT_H
#define REEF_SHARED_SORT_H

#include <glib.h>

// Items that compare equal end up in any order.
void reef_sort_on_threads(GArray *items, GCompareDataFunc compare, void *context, unsigned threads);

// For records that begin with a struct reef_key.
void reef_sort_by_key(GArray *records, unsigned threads);

#endif
