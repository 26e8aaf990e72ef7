#include "archive/identity.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

size_t reef_read_small_file(const char *path, char *text, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    if (length < 0)
        length = 0;
    text[length] = 0;
    return (size_t)length;
}

void reef_boot_id(char id[REEF_BOOT_ID_SIZE])
{
    reef_read_small_file("/proc/sys/kernel/random/boot_id", id, REEF_BOOT_ID_SIZE);
    id[strcspn(id, "\n")] = 0;
}

uint64_t reef_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

struct reef_process_facts reef_process_facts(uint32_t pid)
{
    enum { STATE_FIELD = 3, PARENT_FIELD = 4, THREADS_FIELD = 20, START_FIELD = 22 };
    char path[32];
    char line[1024];
    snprintf(path, sizeof path, "/proc/%u/stat", pid);
    reef_read_small_file(path, line, sizeof line);

    struct reef_process_facts facts = {0};
    // The second field is the program's name in brackets, and may hold anything.
    const char *at = strrchr(line, ')');
    for (int field = STATE_FIELD; at && (at = strchr(at, ' ')) && field <= START_FIELD; field++) {
        at++;
        if (field == STATE_FIELD)
            facts.state = *at;
        else if (field == PARENT_FIELD)
            facts.parent = (uint32_t)strtoul(at, NULL, 10);
        else if (field == THREADS_FIELD)
            facts.threads = (uint32_t)strtoul(at, NULL, 10);
        else if (field == START_FIELD)
            facts.start = strtoull(at, NULL, 10);
    }
    return facts;
}
