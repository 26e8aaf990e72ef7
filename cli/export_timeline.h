// The exports that show a run over time: plain OTF2 and Perfetto.
#ifndef REEF_EXPORT_TIMELINE_H
#define REEF_EXPORT_TIMELINE_H

#include "cli/view_options.h"
#include "viz-export/export.h"

struct reef_export_request {
    struct reef_trace *trace;
    struct reef_view view;
    const char *output;
    bool force;
    unsigned threads;
    bool with_markers;
    uint64_t most_bytes; // 0 for no limit
};

// Its variable starts as TRUE.
#define REEF_MARKERS_OPTION(variable)                                                   \
    {                                                                                   \
        "no-markers", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, (variable),          \
            "Leave out the waits and the critical path, and spare their analysis", NULL \
    }

// Fills in the trace and the view; false after saying why not. With `may_copy`, all of an OTF2 archive is to
// be passed on as it is, so its clocks need no correction.
bool reef_open_view(struct reef_export_request *request, const char *path,
                    const struct reef_view_options *options, bool may_copy);
void reef_close_view(struct reef_export_request *request);

// These return the exit status.
int reef_export_as_otf2(const struct reef_export_request *request);
int reef_export_as_perfetto(const struct reef_export_request *request);

void reef_warn_of_long_analysis(const struct reef_export_request *request);
void reef_say_what_was_written(const char *path, uint64_t count, const char *unit);
void reef_say_what_is_missing(const struct reef_export *export, uint64_t found_marks);

#endif
