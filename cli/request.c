#include "cli/request.h"

#include "cli/command.h"

#include <unistd.h>

static bool is_valid(const char *format, char **tables, const char *const *known_tables)
{
    g_autofree char *known = g_strjoinv(", ", (char **)known_tables);
    static const char *const formats[] = {"text", "json", "csv", "html", NULL};
    if (!g_strv_contains(formats, format))
        return !reef_refuse_choice("--format", format, formats);
    if (strcmp(format, "html") == 0 && tables)
        return !reef_refuse("--format html shows every table: leave out --table");
    if (tables && !tables[0])
        return !reef_refuse("--table needs a name: %s", known);
    for (char **table = tables; table && *table; table++)
        if (!g_strv_contains(known_tables, g_strstrip(*table)))
            return !reef_refuse_choice("--table", *table, known_tables);
    if (strcmp(format, "csv") == 0 && (!tables || tables[1]))
        return !reef_refuse("--format csv prints one table: choose it with --table, from %s", known);
    return true;
}

bool reef_request_settle(struct reef_request *request, const char *const *known_tables)
{
    if (!request->format)
        request->format = g_strdup("text");
    if (request->tables) {
        g_autofree char *list = g_strjoinv(",", request->tables);
        g_strfreev(request->tables);
        request->tables = g_strsplit(list, ",", -1);
    }
    if (reef_request_is_page(request) && !request->output && isatty(STDOUT_FILENO))
        return !reef_refuse("--format html writes a file for the browser: add -o report.html");
    return is_valid(request->format, request->tables, known_tables);
}

void reef_request_clear(struct reef_request *request)
{
    g_free(request->format);
    g_strfreev(request->tables);
    g_free(request->output);
}
