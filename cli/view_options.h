// The options --ranks, --from and --until.
#ifndef REEF_VIEW_OPTIONS_H
#define REEF_VIEW_OPTIONS_H

#include "archive/view.h"

// As they were typed, each as often as it was given.
struct reef_view_options {
    char **ranks;
    char **from;
    char **until;
};

void reef_view_options_clear(struct reef_view_options *options);
typedef struct reef_view_options reef_view_options;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reef_view_options, reef_view_options_clear)

// clang-format off
#define REEF_VIEW_OPTIONS(options)                                                                        \
    {"ranks", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->ranks, "Only these ranks, as in 0-3,8", "LIST"}, \
    {"from", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->from,                                         \
     "Only from this time after the run's start, as in 1.5s", "TIME"},                                    \
    {"until", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->until, "Only until this time", "TIME"}
// clang-format on

// These return false after saying what is wrong.

// For before the trace is opened.
bool reef_view_options_are_valid(const struct reef_view_options *options);

// Ranks or a window that take in the whole run give the same view as none.
bool reef_view_from_options(const struct reef_view_options *options, const struct reef_trace *trace,
                            struct reef_view *view);

// Reads an option that may be given once. Without it, `value` stays.
bool reef_read_quantity(const char *option, char **texts, const char *(*parse)(const char *, uint64_t *),
                        uint64_t *value);

// The options that give this view again. Free with g_free.
char *reef_options_of_view(const struct reef_view *view);

#endif
