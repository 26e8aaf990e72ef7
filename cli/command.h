// The subcommands, and what they share. Each takes its own arguments and returns the exit status.
#ifndef REEF_COMMAND_H
#define REEF_COMMAND_H

#include "archive/trace.h"

#include <stdio.h>

enum { REEF_EXIT_LOSSES = 1, REEF_EXIT_REFUSED = 2 };

int reef_command_run(char **arguments);
int reef_command_analyze(char **arguments);
int reef_command_export(char **arguments);
int reef_command_diff(char **arguments);
int reef_command_pack(char **arguments);
int reef_command_open(char **arguments);
int reef_command_check(char **arguments);
int reef_command_doctor(char **arguments);

// Prints one line on standard error, and returns REEF_EXIT_REFUSED. In a crew, it also ends all members.
int reef_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Prints one line on standard error, with whatever a terminal would act on escaped.
void reef_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);

struct reef_usage {
    const char *operands;
    const char *summary;
    const char *example;
    const GOptionEntry *options;
    bool ends_at_operand; // what follows the first operand is not ours
};

// Returns the operands, to be freed with g_strfreev, or NULL after saying what is wrong. Exits after --help.
char **reef_parse_options(char **arguments, const struct reef_usage *usage);

// The same for a command whose one operand is a trace. Returns its path, to be freed with g_free.
char *reef_parse_trace_options(char **arguments, const struct reef_usage *usage);

// Says that `typed` is none of the option's choices, which end with NULL. Returns REEF_EXIT_REFUSED.
int reef_refuse_choice(const char *option, const char *typed, const char *const *choices);

// NULL after saying why.
struct reef_trace *reef_open_or_refuse(const char *path, unsigned threads);

// The option -j. Its variable starts as the default; check it with reef_threads_are_valid.
#define REEF_THREADS_OPTION(variable)                                 \
    {                                                                 \
        "threads", 'j', 0, G_OPTION_ARG_INT, (variable),              \
            "Threads to read with (default: the cores, up to 8)", "N" \
    }
int reef_default_threads(void);
bool reef_threads_are_valid(int threads);

// Closes an output. Returns `status`, or REEF_EXIT_REFUSED after saying why it could not be written.
int reef_close_output(FILE *out, const char *name, int status);

#endif
