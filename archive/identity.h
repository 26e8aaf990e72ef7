// What tells one running process from any other, on Linux. Used by collector and reader alike.
#ifndef REEF_IDENTITY_H
#define REEF_IDENTITY_H

#include <stddef.h>
#include <stdint.h>

enum { REEF_BOOT_ID_SIZE = 40 };

// Reads the start of a small file and ends it with a zero. Returns its length, 0 on failure.
size_t reef_read_small_file(const char *path, char *text, size_t size);

// Empty where the kernel does not tell.
void reef_boot_id(char id[REEF_BOOT_ID_SIZE]);

// A pid means something only within its namespace, and a container may have its own. 0 if unknown.
uint64_t reef_pid_namespace(void);

struct reef_process_facts {
    uint64_t start; // in the kernel's units since boot; exec keeps it
    uint32_t parent;
    uint32_t threads;
    char state; // 0 if there is no such process
};

struct reef_process_facts reef_process_facts(uint32_t pid);

#endif
