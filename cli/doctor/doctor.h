// The command `doctor`. It runs small probes under the collector, and judges by the traces that they leave.
#ifndef REEF_DOCTOR_H
#define REEF_DOCTOR_H

#include "analyzer/table.h"
#include "archive/trace.h"

struct reef_doctor {
    const char *folder;  // where the user's traces would go
    const char *scratch; // on the same file system, for those of the probes
    char **environment;  // the probes'
    unsigned trials;
    unsigned failures;
};

enum reef_verdict {
    REEF_WORKS,
    REEF_LIMITED, // absent or restricted, which leaves an ordinary trace whole
    REEF_FAILS,
};

// Prints a finding. `remedy` may be NULL.
void reef_find(struct reef_doctor *doctor, enum reef_verdict verdict, const char *topic, const char *remedy,
               const char *format, ...) G_GNUC_PRINTF(5, 6);

// One traced run of a probe.
typedef struct {
    int status;         // the exit status, or 128 and the signal
    char *answer;       // the last line on its standard output
    char *complaint;    // how it ended, and the first line on its standard error
    uint64_t waited_ns; // from its start to its end
    // Both are NULL if it left no trace that can be read.
    struct reef_trace *trace;
    struct reef_report *report;
} reef_trial;

// `setting` is NAME=VALUE, or NULL.
reef_trial reef_try(struct reef_doctor *doctor, const char *probe, const char *argument, const char *setting);
void reef_trial_clear(reef_trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reef_trial, reef_trial_clear)

// The text of its first loss of that kind, or without a kind of any. NULL if it has none.
const char *reef_trial_loss(const reef_trial *trial, const char *kind);

// The sum of a table's column, over the rows in which `key` is `value`; without a key, over all.
uint64_t reef_trial_sum(const reef_trial *trial, const char *table, const char *column, const char *key,
                        const char *value);

// False if nothing at all can be traced.
bool reef_examine_node(struct reef_doctor *doctor);

// Returns the path of the MPI library that the program loads, or NULL. Free it with g_free.
char *reef_examine_program(struct reef_doctor *doctor, const char *program);

// Without a library, all that can be found.
void reef_examine_mpi(struct reef_doctor *doctor, const char *library);
bool reef_is_mpi_library(const char *name);

void reef_examine_gpu(struct reef_doctor *doctor);

#endif
