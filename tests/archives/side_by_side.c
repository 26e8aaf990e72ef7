// Reads every location of a trace with a reader of its own, an event of each in turn, and prints how many
// events there were, or why it does not know.
#include <reeftrace/read.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *error;
    reeftrace_trace *trace = reeftrace_open(argv[argc - 1], &error);
    if (!trace) {
        printf("open: %s\n", error);
        free(error);
        return 2;
    }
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
    const char *step = reeftrace_failure(trace) ? "events" : "tables";
    reeftrace_report *report = reeftrace_analyze(trace, 1);
    bool has_tables = reeftrace_table_named(report, "run");
    if (has_tables)
        printf("%ld\n", events);
    else
        printf("%s: %s\n", step, reeftrace_failure(trace));
    reeftrace_report_free(report);
    reeftrace_close(trace);
    return has_tables ? 0 : 2;
}
