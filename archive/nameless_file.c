#include "archive/nameless_file.h"

#include <glib.h>
#include <unistd.h>

FILE *reef_open_nameless_file(void)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("reeftrace-XXXXXX", &path, NULL);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    return fdopen(descriptor, "w+");
}
