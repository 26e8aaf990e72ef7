#include "archive/failure.h"

#include <errno.h>
#include <stdatomic.h>

static reef_process_ender *ender;

void reef_end_process_with(reef_process_ender *end)
{
    ender = end;
}

void reef_end_process(const char *path, const char *action)
{
    int cause = errno;
    g_autoptr(GError) error = NULL;
    reef_fail_errno(&error, path, action);
    if (ender)
        ender(error->message, cause);
    g_error("%s", error->message);
}

void reef_note_failure(struct reef_failure *failure, const char *path, const char *action)
{
    if (ender && !failure->is_survived)
        reef_end_process(path, action);
    g_autoptr(GError) error = NULL;
    reef_fail_errno(&error, path, action);
    char *message = g_strdup(error->message);
    if (!atomic_compare_exchange_strong(&failure->message, &(char *){NULL}, message))
        g_free(message);
}

bool reef_take_failure(struct reef_failure *failure, GError **error)
{
    g_autofree char *message = atomic_exchange(&failure->message, NULL);
    return !message || reef_fail(error, "%s", message);
}
