// The options with which `analyze` and `diff` choose what to print, and where.
#ifndef REEF_REQUEST_H
#define REEF_REQUEST_H

#include <glib.h>
#include <stdbool.h>

struct reef_request {
    char *format;
    char **tables; // NULL for the format's usual ones
    char *output;
    gboolean force;
};

// clang-format off
#define REEF_REQUEST_OPTIONS(request) \
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &(request)->format, "text (the default), json, csv or html", \
     "FORMAT"}, \
    {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(request)->tables, \
     "Print these tables, with all their rows", "NAME,..."}, \
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &(request)->output, "Write to a file", "FILE"}, \
    {"force", 0, 0, G_OPTION_ARG_NONE, &(request)->force, "Replace that file if it exists", NULL}
// clang-format on

// Fills in the default format, and splits the lists of tables. False after saying what is wrong.
bool reef_request_settle(struct reef_request *request, const char *const *known_tables);

static inline bool reef_request_is_page(const struct reef_request *request)
{
    return g_str_equal(request->format, "html");
}

void reef_request_clear(struct reef_request *request);
#define REEF_AUTO_REQUEST __attribute__((cleanup(reef_request_clear))) struct reef_request

#endif
