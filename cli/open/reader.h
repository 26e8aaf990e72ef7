// Runs the reader that `reeftrace open` was given.
#ifndef REEF_OPEN_READER_H
#define REEF_OPEN_READER_H

// Puts `anchor` in place of each {}, or else after the last word. Signals are the reader's to answer. Returns
// its exit status as a shell would.
int reef_run_reader(char **command, const char *anchor);

#endif
