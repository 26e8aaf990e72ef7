// All that the page shows of a run over time. Its size has a bound, whatever the ranks and events.
#ifndef REEF_HTML_PICTURE_H
#define REEF_HTML_PICTURE_H

#include "viz-export/html/curves.h"
#include "viz-export/html/overlays.h"
#include "viz-export/html/region_tree.h"

// A call begins, or with the label 0 the innermost one ends.
struct reef_step {
    uint64_t time_ns;
    uint32_t label_plus_one;
};

struct reef_picture {
    const struct reef_trace *trace;
    unsigned runs; // that share the page
    struct reef_labels *labels;
    struct reef_rows *rows;
    struct reef_grid *grid;
    struct reef_overlays *overlays;
    struct reef_curves *curves;
    struct reef_region_tree *tree;
    GPtrArray *steps; // for each row an array of struct reef_step; NULL if the trace is too large for that
};

struct reef_picture *reef_picture_new(const struct reef_trace *trace, unsigned runs);
void reef_picture_free(struct reef_picture *picture);

// Follows the analysis, which gave the marks and `report`.
void reef_picture_read(struct reef_picture *picture, const struct reef_report *report, unsigned threads);

// The timeline's object: every call if the picture has them and `may_be_exact`, else the bins.
void reef_write_timeline(GString *json, const struct reef_picture *picture, bool may_be_exact);

#endif
