#include "archive/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <sys/resource.h>

static void (*on_shortage)(const char *message);

void reef_on_descriptor_shortage(void (*end_process)(const char *message))
{
    on_shortage = end_process;
}

int reef_open_to_read(const char *path)
{
    // Without O_NONBLOCK, a named pipe in the file's place would hang us.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0 || (errno != EMFILE && errno != ENFILE))
        return descriptor;
    g_autofree char *message = g_strdup_printf("%s: cannot open: %s", path, g_strerror(errno));
    if (on_shortage)
        on_shortage(message);
    g_error("%s", message);
}

// Listing /proc/self/fd would itself take one.
unsigned reef_free_descriptors(void)
{
    enum { MOST_COUNTED = 2048 };
    struct rlimit limit;
    unsigned count = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (unsigned)MIN(limit.rlim_cur, MOST_COUNTED) : 0;
    struct pollfd all[MOST_COUNTED];
    for (unsigned i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = (int)i};
    if (poll(all, count, 0) < 0)
        return 0;
    unsigned unused = 0;
    for (unsigned i = 0; i < count; i++)
        unused += (all[i].revents & POLLNVAL) != 0;
    return unused;
}
