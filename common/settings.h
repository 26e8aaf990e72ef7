// The collector's settings. Each is an option of `reeftrace run` and an environment variable.
#ifndef REEF_SETTINGS_H
#define REEF_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define REEF_DEFAULT_FOLDER "reeftrace-trace"

// Names the job where no launcher does. Set by `run` or the first traced process, for its children.
#define REEF_JOB_VARIABLE "REEFTRACE_JOB"

// For the readers: further folders like /usr/lib/debug, separated by colons.
#define REEF_DEBUG_FOLDERS_VARIABLE "REEFTRACE_DEBUG_DIRS"

// For the readers: whether and with which MPI several processes share a command.
#define REEF_MPI_VARIABLE "REEFTRACE_MPI"

// Name of the variable after REEFTRACE_, option, short option, what its value is (none: a switch), help.
#define REEF_SETTINGS(X)                                                                                 \
    X(DIR, "output", 'o', "DIR",                                                                         \
      "Folder for the trace; %j is the job's id (default: " REEF_DEFAULT_FOLDER ")")                     \
    X(FORCE, "force", 0, NULL, "Replace an earlier trace in that folder")                                \
    X(BUFFER_DIR, "buffer-dir", 0, "DIR", "Keep the live buffers in this folder on each node")           \
    X(MAX_SIZE, "max-size", 0, "SIZE", "Most disk space for each process, such as 500M")                 \
    X(KEEP, "keep", 0, "first|last", "Events to keep within --max-size (default: first)")                \
    X(DELAY, "delay", 0, "TIME", "Start recording this long after each process starts")                  \
    X(DURATION, "duration", 0, "TIME", "Stop recording this long after the delay")                       \
    X(PAUSED, "paused", 0, NULL, "Record nothing until MPI_Pcontrol(1) or cudaProfilerStart()")          \
    X(SKIP, "skip", 0, "PATTERN,...", "Leave out calls and ranges by name, such as 'MPI_Test*'")         \
    X(SAMPLE_RATE, "sample-rate", 0, "N", "Samples for each second of CPU time (default: 200; 0: none)") \
    X(FUNCTIONS, "functions", 0, "PATTERN,...",                                                          \
      "Instrumented functions to record, such as 'solve*,!std::*'")                                      \
    X(COUNTERS, "counters", 0, "NAME,...", "Further counters to follow, such as cycles,instructions")    \
    X(RANKS, "ranks", 0, "LIST", "Trace only these ranks, such as 0-3,8")                                \
    X(GPU, "gpu", 0, "full|light|off",                                                                   \
      "GPU work with its CUDA calls (default), without them, or not at all")                             \
    X(GPU_GRAPHS, "gpu-graphs", 0, "nodes|whole", "Record CUDA graphs node by node (default), or whole") \
    X(GPU_STALLS, "gpu-stalls", 0, NULL, "Sample what the warps of each kernel wait for")                \
    X(QUIET, "quiet", 'q', NULL, "Leave out the closing line that names the trace")                      \
    X(CUPTI, "cupti", 0, "FILE", "The CUPTI library to load (default: the program's, else the build's)")

enum reef_setting {
#define X(name, ...) REEF_SETTING_##name,
    REEF_SETTINGS(X)
#undef X
        REEF_SETTING_COUNT
};

struct reef_setting_description {
    const char *variable;
    const char *option;
    char letter;
    const char *value;
    const char *help;
};
extern const struct reef_setting_description reef_setting_descriptions[REEF_SETTING_COUNT];

enum reef_gpu_detail { REEF_GPU_FULL, REEF_GPU_LIGHT, REEF_GPU_OFF };

// Texts point into the environment.
struct reef_settings {
    const char *folder;
    const char *buffer_folder;
    const char *skip;
    const char *functions;
    const char *counters;
    const char *ranks;
    const char *cupti;
    uint64_t max_size; // 0: no limit
    uint64_t delay_ns;
    uint64_t duration_ns; // 0: to the end
    enum reef_gpu_detail gpu;
    bool whole_graphs;
    bool gpu_stalls;
    uint64_t sample_rate; // 0: no sampling
    bool force;
    bool keep_last;
    bool paused;
    bool quiet;
};

struct reef_setting_problem {
    enum reef_setting setting;
    const char *reason; // NULL if all is well
};

// A bad value leaves its setting at the default; the first one is returned.
struct reef_setting_problem reef_settings_from_environment(struct reef_settings *settings);

#endif
