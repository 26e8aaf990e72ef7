// Readers report through GError. Every message names the file and the cause, on one line.
#ifndef REEF_ERROR_H
#define REEF_ERROR_H

#include <glib.h>
#include <stdbool.h>

// Sets the error and returns false.
bool reef_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same, with the text of errno as the cause.
bool reef_fail_errno(GError **error, const char *path, const char *action);

#endif
