#include "archive/error.h"

#include <errno.h>

bool reef_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(g_quark_from_static_string("reeftrace"), 0, format, arguments));
    va_end(arguments);
    return false;
}

bool reef_fail_errno(GError **error, const char *path, const char *action)
{
    return reef_fail(error, "%s: cannot %s: %s", path, action, g_strerror(errno));
}
