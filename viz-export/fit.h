// Picks the view that matters most among those whose export stays under a size.
#ifndef REEF_FIT_H
#define REEF_FIT_H

#include "archive/view.h"
#include "viz-export/mark_source.h"

struct reef_fit {
    struct reef_mark_source *source;
    const struct reef_view *bounds; // the view is a part of these
    uint64_t most_bytes;
    // The size of a view's export. It may be any number past `most_bytes` if it is past them.
    bool (*measure)(void *context, const struct reef_view *view, uint64_t *bytes, GError **error);
    void *context;

    // Results, for the caller to free.
    struct reef_view view;
    uint64_t bytes; // past `most_bytes` if nothing fits; the view is then the smallest that was tried
    char *reasons;  // for the choice, in lines; NULL if all within the bounds fits
};

// False if a measurement fails.
bool reef_fit_view(struct reef_fit *fit, GError **error);

#endif
