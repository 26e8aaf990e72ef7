// The programs that `doctor` traces. They are this command under another name, since the collector leaves
// `reeftrace` itself alone. Each prints one line: what it found, or why it failed.
#ifndef REEF_PROBES_H
#define REEF_PROBES_H

#define REEF_PROBE_NAME "reeftrace-probe"
#define REEF_PROBE_KERNEL "reeftrace_probe"

enum { REEF_PROBE_FAILED = 10, REEF_PROBE_FOUND_NOTHING = 11 };
enum { REEF_PROBE_SECONDS = 60, REEF_PROBE_CPU_NS = 100000000, REEF_PROBE_COPY_BYTES = 4096 };

// The arguments are "cpu", "gpu", or "mpi" and a library. Returns the exit status.
int reef_run_probe(char **arguments);

#endif
