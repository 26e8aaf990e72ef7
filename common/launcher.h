// What the launcher tells a process about its job, with no message sent.
#ifndef REEF_LAUNCHER_H
#define REEF_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

enum { REEF_JOB_NAME_SIZE = 24 };

struct reef_launch {
    uint32_t rank;                 // UINT32_MAX if unknown
    uint32_t size;                 // 0 if unknown
    char name[REEF_JOB_NAME_SIZE]; // the same in all processes of one launch; empty without a launcher
};

struct reef_launch reef_launch_detect(void);

// Whether this process, whose program has that file name, starts jobs, and so is not traced itself.
bool reef_is_launcher(const char *program);

// A name for a job that no launcher has named.
void reef_invent_job_name(char name[REEF_JOB_NAME_SIZE]);

#endif
