// Reads every location of a trace with a reader of its own, an event of each in turn, and prints how many
// events there were.
#include <reeftrace/read.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    reeftrace_trace *trace = argc == 2 ? reeftrace_open(argv[1], NULL) : NULL;
    if (!trace)
        return 1;
    int64_t locations = reeftrace_locations(trace);
    reeftrace_events **readers = calloc((size_t)locations, sizeof(reeftrace_events *));
    for (int64_t i = 0; i < locations; i++)
        readers[i] = reeftrace_events_open(trace, i, 1);
    long events = 0;
    for (long before = -1; events > before;) {
        before = events;
        for (int64_t i = 0; i < locations; i++)
            events += reeftrace_next(readers[i]) != REEFTRACE_EVENT_END;
    }
    for (int64_t i = 0; i < locations; i++)
        reeftrace_events_close(readers[i]);
    free(readers);
    reeftrace_close(trace);
    printf("%ld\n", events);
    return 0;
}
